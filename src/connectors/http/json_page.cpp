#include "connectors/http/json_page.h"

#include <algorithm>
#include <array>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/hash.h"
#include "base/text.h"
#include "connectors/http/links.h"
#include "formats/json_splitter.h"
#include "formats/view_reader.h"
#include "record/schema.h"

namespace sluice::connectors::http {
namespace {

using Envelope = nlohmann::json;

constexpr std::array<std::string_view, 17> names_of_more{
    "next",        "nextcursor", "nextlink",    "nextoffset",     "nextpage",      "nextpagetoken",
    "nextpageurl", "nexttoken",  "nexturl",     "nextrecordsurl", "odatanextlink", "continuationtoken",
    "hasmore",     "hasnext",    "hasnextpage", "more",           "moreresults"};
constexpr std::array<std::string_view, 8> names_of_total{"total",        "totalcount",   "totalelements", "totalitems",
                                                         "totalrecords", "totalresults", "count",         "odatacount"};

/// Neither null, false, zero nor empty.
bool is_set(const Envelope& value) {
  if (value.is_string()) return !value.get_ref<const std::string&>().empty() && value != "false";
  if (value.is_boolean()) return value.get<bool>();
  return value.is_number() ? value.get<double>() > 0 : !value.empty();
}

/// The first member of `object`, or of an object within it, that has one of `names` however spelt, and that `suits`.
std::optional<std::pair<std::string, const Envelope*>> find_member(const Envelope& object,
                                                                   std::span<const std::string_view> names,
                                                                   const std::function<bool(const Envelope&)>& suits) {
  if (!object.is_object()) return std::nullopt;
  for (const auto& member : object.items()) {
    std::string name = ascii_lower(member.key());
    std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
    if (std::ranges::count(names, name) > 0 && suits(member.value())) return {{member.key(), &member.value()}};
  }
  for (const Envelope& inner : object) {
    if (auto found = find_member(inner, names, suits)) return found;
  }
  return std::nullopt;
}

std::string failing_member(const Envelope& reply) {
  for (const char* name : {"error", "errors"}) {
    if (reply.contains(name) && is_set(reply[name])) return name;
  }
  for (const char* name : {"ok", "success"}) {
    if (reply.contains(name) && reply[name] == false) return name;
  }
  return reply.contains("status") && reply["status"] == "error" ? "status" : "";
}

/// SCIM leaves out an empty list.
bool is_empty_scim_list(std::string_view body, const std::string& pointer) {
  constexpr size_t most_bytes = 1024;
  if (pointer != "/Resources" || body.size() > most_bytes) return false;
  const Envelope list = Envelope::parse(body, nullptr, false);
  return list.contains("totalResults") && list["totalResults"] == 0 && !list.contains("Resources");
}

}  // namespace

void refuse_web_page(std::string_view start) {
  constexpr size_t enough = 1024;
  take(start, formats::utf8_mark);
  const std::string text = ascii_lower(trim(start.substr(0, enough)));
  if (text.starts_with('<') && (text.find("<!doctype html") != std::string::npos || text.starts_with("<html")))
    fail("the reply is an HTML page, as a login or error page is, and not data. Check `url`, `path` and `auth`.");
}

std::string sign_of_failure(std::string_view body) {
  if (body.find("\"error") == std::string_view::npos && body.find("false") == std::string_view::npos) return {};
  return failing_member(Envelope::parse(body, nullptr, false));
}

std::optional<int64_t> total_in_headers(const net::ClientReply& reply) {
  for (const char* name : {"x-total-count", "total-count", "x-total"}) {
    if (const auto total = parse_integer(net::value_of(reply.headers, name))) return total;
  }
  return std::nullopt;
}

JsonPage::JsonPage(net::ClientReply reply, const formats::ReadOptions& options)
    : reply_(std::move(reply)),
      text_(std::make_unique<formats::ViewReader>(reply_.body, "the reply"), options.encoding) {
  // With all of it read ahead, records stay where they are. Recoding at most trebles it.
  const std::string_view all = text_.peek(3 * reply_.body.size() + 1);
  refuse_web_page(all);
  if (!is_empty_scim_list(all, options.records)) {
    const auto splitter = formats::split_array(text_, options);
    uint32_t line = 0;
    for (std::string_view record; !(record = splitter->next(line)).empty();) records_.push_back(record);
  }
  std::string around(all.begin(), records_.empty() ? all.end() : records_.front().begin());
  if (!records_.empty()) around.append(records_.back().end(), all.end());
  envelope_ = std::make_unique<Envelope>(Envelope::parse(around, nullptr, false));
  if (envelope_->is_discarded()) fail("the reply is not valid JSON around the records");
}

JsonPage::~JsonPage() = default;

std::string_view JsonPage::text() const {
  return records_.empty() ? std::string_view() : std::string_view(records_.front().begin(), records_.back().end());
}

std::string JsonPage::at(const std::string& place) const {
  if (!place.starts_with('/')) return net::value_of(reply_.headers, ascii_lower(place));
  const Envelope* value = nullptr;
  try {
    value = &envelope_->at(Envelope::json_pointer(place));
  } catch (const Envelope::exception&) {
    return {};
  }
  if (value->is_string()) return value->get<std::string>();
  if (value->is_number_integer() || value->is_boolean()) return value->dump();
  if (const std::string text = value->dump(); value->is_number() && text.ends_with(".0"))
    return text.substr(0, text.size() - 2);
  if (!value->is_null()) fail("{} in the reply is neither text nor a whole number", place);
  return {};
}

std::string JsonPage::without_list(const std::string& pointer) const {
  if (pointer.empty()) return {};
  try {
    const Envelope::json_pointer list(pointer);
    Envelope rest = *envelope_;
    return rest.at(list.parent_pointer()).erase(list.back()) == 0 || rest.empty() ? "" : rest.dump();
  } catch (const Envelope::exception&) {
    return {};
  }
}

bool is_same_json(std::string_view body, const std::string& bare) {
  // Room for any layout, while a page of records is seldom parsed.
  constexpr size_t most_growth = 8;
  if (bare.empty() || body.size() > most_growth * bare.size()) return false;
  return Envelope::parse(body, nullptr, false) == Envelope::parse(bare);
}

void JsonPage::refuse_errors() const {
  const std::string sign = failing_member(*envelope_);
  if (sign.empty()) return;
  fail("the reply's `{}` reports a failure, so records may be missing. If it does not, set `trust_reply = true`.",
       sign);
}

std::string JsonPage::sign_of_more() const {
  if (!next_link(reply_).empty()) return "`Link` header";
  const auto found = find_member(*envelope_, names_of_more, is_set);
  return found ? fmt::format("`{}`", printable(found->first)) : "";
}

std::optional<int64_t> JsonPage::likely_total() const {
  if (const auto total = total_in_headers(reply_)) return total;
  const auto is_count = [](const Envelope& value) { return value.is_number_integer(); };
  // A bare `count` may be of this page alone, so the others go first.
  std::optional<int64_t> total;
  for (const std::string_view& name : names_of_total) {
    if (const auto found = find_member(*envelope_, {&name, 1}, is_count); found && !total)
      total = found->second->get<int64_t>();
  }
  return total;
}

uint64_t identity_of(std::string_view record, std::span<const std::string> key) {
  const Envelope members = Envelope::parse(record, nullptr, false);
  std::vector<std::string> values;
  for (const auto& member : members.items()) {
    const Envelope& value = member.value();
    if ((value.is_string() || value.is_number_integer()) && names_column(key, member.key()))
      values.push_back(value.dump());
  }
  if (!key.empty() && values.size() == key.size()) return hash64(join(values));
  const std::array<std::string, 1> usual_key{"id"};
  return std::ranges::equal(key, usual_key) ? hash64(record) : identity_of(record, usual_key);
}

}  // namespace sluice::connectors::http
