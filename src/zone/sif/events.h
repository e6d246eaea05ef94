#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "record/value.h"
#include "zone/sif/outgoing.h"
#include "zone/sif/path.h"

/// Between changes and SIF_Events. What these throw quotes no value.
namespace sluice::zone::sif {

constexpr std::string_view ref_id_name = "RefId";

struct EventParts {
  Op op;
  const Element& object;
};

/// Throws a Fault unless the SIF_Event holds one object, of the kind that it names.
EventParts parts_of_event(const Element& event);

/// Empty for NULL, and base64 for bytes.
std::string text_of(Value value);

/// The MD5 of "Object:key", with a colon between the parts of the key. It is random if there are none.
std::string ref_id_for(std::string_view topic, std::span<const Value> key);

struct Field {
  const Path& path;
  Value value;
  bool is_key = false;
};

/// A delete has only the key and the object's own attributes. NULL is nil in an update, and left out of an insert.
/// A field at "@RefId" takes the place of `ref_id`.
std::string object_xml(std::string_view topic, Op op, const std::string& ref_id, std::span<const Field> fields);

/// The whole message around an object, in the topic's context.
std::string event_xml(Heading heading, std::string_view topic, Op op, std::string_view object);

/// For a change in JSON, whose columns' names are taken as paths.
std::string event_from_json(const Label& label, const Message& message);

}  // namespace sluice::zone::sif
