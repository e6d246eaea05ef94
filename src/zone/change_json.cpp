#include "zone/change_json.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/hash.h"
#include "base/text.h"
#include "formats/encoder.h"
#include "formats/unicode.h"
#include "zone/message.h"

namespace sluice::zone {
namespace {

constexpr std::array<std::string_view, 7> zones_members{"id",         "topic",  "kind",        "from",
                                                        "request_id", "packet", "more_packets"};

void append_members(Buffer& json, std::span<const Member> members, bool is_first) {
  for (const auto& [name, value] : members) {
    if (!std::exchange(is_first, false)) json.push_back(',');
    formats::append_json_string(json, name);
    json.push_back(':');
    if (value.kind == Kind::text) {
      formats::append_json_string(json, value.view());
    } else {
      json.append(value.is_null() ? "null" : value.view());
    }
  }
}

void append_object(Buffer& json, std::span<const Member> members) {
  json.push_back('{');
  append_members(json, members, true);
  json.push_back('}');
}

Op op_named(Value name) {
  for (const Op op : {Op::insert, Op::update, Op::remove}) {
    if (name.view() == name_of(op)) return op;
  }
  fail(R"(its `op` must be "insert", "update" or "delete")");
}

}  // namespace

std::string JsonChange::json() const {
  Buffer json;
  json.append(fmt::format(R"({{"op":"{}","key":)", name_of(op)));
  append_object(json, key);
  json.append(R"(,"before":)");
  before.empty() ? json.append("null") : append_object(json, before);
  json.append(R"(,"after":)");
  after.empty() ? json.append("null") : append_object(json, after);
  append_members(json, others, false);
  json.push_back('}');
  return std::string(json.view());
}

Members MessageParser::members_of(std::string_view object) {
  const std::span<const formats::JsonMember> parsed = parser_.parse(object);
  Members members;
  members.reserve(parsed.size());
  for (const auto& [name, value] : parsed) members.push_back({std::string(name), value});
  return members;
}

Members MessageParser::object(std::string_view text) {
  arena_ = {};
  text = trim(text);
  if (!text.starts_with('{') || text.find('\0') != std::string_view::npos) fail("it must be one JSON object");
  if (formats::find_invalid_utf8(text)) fail("it is not valid UTF-8");
  Members members = members_of(arena_.copy(Kind::json, text).view());
  std::erase_if(members, [](const Member& member) { return std::ranges::count(zones_members, member.name) != 0; });
  return members;
}

Members MessageParser::side(const Member& member) {
  // The second is XML's empty element.
  if (member.value.is_null() || member.value == Value::empty_text()) return {};
  if (member.value.kind != Kind::json || !member.value.view().starts_with('{'))
    fail("its `{}` must be an object, or null", member.name);
  return members_of(member.value.view());
}

JsonChange MessageParser::change(std::string_view text) {
  JsonChange change;
  Value op = Value::null();
  for (Member& member : object(text)) {
    if (member.name == "op") {
      op = member.value;
    } else if (member.name == "key") {
      change.key = side(member);
    } else if (member.name == "before") {
      change.before = side(member);
    } else if (member.name == "after") {
      change.after = side(member);
    } else {
      change.others.push_back(std::move(member));
    }
  }
  change.op = op_named(op);
  if (change.op == Op::remove && !change.after.empty()) fail("a delete has no `after`");
  if (change.record().empty())
    throw Error(change.op == Op::remove ? "a delete needs its `key`, or its `before`"
                                        : "it needs its record in `after`");
  return change;
}

std::string json_object(std::span<const Member> members) {
  Buffer json;
  append_object(json, members);
  return std::string(json.view());
}

void append_with_members(std::string& json, std::string_view members, std::string_view object) {
  json.append("{").append(members).append(object == "{}" ? "" : ",").append(object.substr(1));
}

int64_t identity_of(std::string_view topic, Members key) {
  for (Member& member : key) {
    member.name = fold_name(member.name);
    member.value.kind = Kind::text;
  }
  std::ranges::sort(key, {}, &Member::name);
  return static_cast<int64_t>(hash64(std::string(topic) + json_object(key)));
}

const Member* find_member(const Members& members, std::string_view name) {
  auto found = std::ranges::find(members, name, &Member::name);
  if (found == members.end()) {
    found = std::ranges::find(members, fold_name(name), [](const Member& member) { return fold_name(member.name); });
  }
  return found == members.end() ? nullptr : &*found;
}

std::string json_of(const Message& message) {
  if (!message.is_opaque) return std::string(message.text);
  return fmt::format(R"({{"id":{},"topic":"{}","from":{},"body":{}}})", message.id, message.topic,
                     formats::json_string(message.publisher), formats::json_string(message.text));
}

}  // namespace sluice::zone
