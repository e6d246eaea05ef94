#include "zone/sif/events.h"

#include <algorithm>
#include <cctype>
#include <deque>

#include "base/text.h"
#include "formats/base64.h"
#include "zone/change_json.h"

namespace sluice::zone::sif {
namespace {

/// From a GUID in any of its usual forms.
std::string as_ref_id(std::string text) {
  std::erase_if(text, [](char byte) { return byte == '-' || byte == '{' || byte == '}'; });
  for (char& byte : text) byte = static_cast<char>(std::toupper(static_cast<unsigned char>(byte)));
  if (!is_id(text)) fail("the value for @RefId is not 32 hexadecimal digits");
  return text;
}

}  // namespace

EventParts parts_of_event(const Element& event) {
  const Element& data = event.need("SIF_ObjectData");
  const Element& wrapper = data.need("SIF_EventObject");
  const auto* const action = std::ranges::find(actions, wrapper.need_attribute("Action"));
  if (action == actions.end()) refuse(bad_value, "Action must be Add, Change or Delete");
  const std::string name = wrapper.need_attribute("ObjectName");
  // Rights go by that name.
  if (data.children.size() != 1 || wrapper.is_foreign || wrapper.children.size() != 1 ||
      wrapper.children[0].name != name)
    refuse(bad_event, "an event must hold one object, of the kind that ObjectName gives");
  return {static_cast<Op>(action - actions.begin()), wrapper.children[0]};
}

std::string text_of(Value value) {
  return value.kind == Kind::binary ? formats::base64(value.view()) : std::string(value.view());
}

std::string ref_id_for(std::string_view topic, std::span<const Value> key) {
  if (key.empty()) return new_id();
  std::string name = object_of(topic);
  for (const Value value : key) {
    std::string part = text_of(value);
    if (key.size() > 1) {
      replace_all(part, "\\", "\\\\");
      replace_all(part, ":", "\\:");
    }
    name.append(":").append(part);
  }
  return id_for(name);
}

std::string object_xml(std::string_view topic, Op op, const std::string& ref_id, std::span<const Field> fields) {
  Element object{object_of(topic), {{std::string(ref_id_name), ref_id}}};
  for (const auto& [path, value, is_key] : fields) {
    if (path.own_attribute() == ref_id_name) {
      path.write(object, as_ref_id(text_of(value)));
    } else if (op == Op::remove && !is_key && path.own_attribute().empty()) {
      continue;
    } else if (!value.is_null()) {
      path.write(object, text_of(value));
    } else if (op == Op::update) {
      path.write(object, std::nullopt);
    }
  }
  return object.xml();
}

std::string event_xml(Heading heading, std::string_view topic, Op op, std::string_view object) {
  heading.context = context_of(topic);
  const std::string attributes =
      fmt::format(R"( ObjectName="{}" Action="{}")", object_of(topic), actions.at(static_cast<size_t>(op)));
  return message_xml(heading, "SIF_Event", tag("SIF_ObjectData", tag("SIF_EventObject", object, attributes)));
}

std::string event_from_json(const Label& label, const Message& message) {
  if (message.kind != MessageKind::event || !is_object_topic(message.topic)) fail("it has no form in SIF");
  MessageParser parser;
  const JsonChange change = parser.change(message.text);
  std::deque<Path> paths;
  std::vector<Field> fields;
  const auto add = [&](const Member& member, bool is_key) {
    const Path& path = paths.emplace_back(member.name == ref_id_name ? "@RefId" : member.name);
    fields.push_back({path, member.value, is_key});
  };
  std::vector<Value> key;
  for (const Member& member : change.key) {
    key.push_back(member.value);
    if (find_member(change.record(), member.name) == nullptr) add(member, true);
  }
  for (const Member& member : change.record()) add(member, find_member(change.key, member.name) != nullptr);
  // Each time that it is sent, it must be the same object.
  const std::string ref_id = key.empty() ? label.id : ref_id_for(message.topic, key);
  return event_xml({.source_id = label.source_id, .id = label.id}, message.topic, change.op,
                   object_xml(message.topic, change.op, ref_id, fields));
}

}  // namespace sluice::zone::sif
