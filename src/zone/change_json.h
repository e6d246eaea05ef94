#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json_parser.h"
#include "record/change.h"

namespace sluice::zone {

struct Member {
  std::string name;
  Value value;
};

using Members = std::vector<Member>;

/// `{"op", "key", "before", "after"}`. A side that is null has no members.
struct JsonChange {
  Op op = Op::insert;
  Members key;
  Members before;
  Members after;
  /// What else its publisher has put in it.
  Members others;

  /// What it is about: the new record, the old one of a delete, or else the key.
  [[nodiscard]] const Members& record() const {
    if (op != Op::remove) return after;
    return before.empty() ? key : before;
  }
  [[nodiscard]] std::string json() const;
};

/// The values that it gives last until its next call. It throws an Error that quotes none. Not thread-safe.
class MessageParser {
 public:
  /// Without the members that the zone sets.
  Members object(std::string_view text);
  JsonChange change(std::string_view text);

 private:
  Members members_of(std::string_view object);
  Members side(const Member& member);

  Arena arena_;
  formats::JsonParser parser_{arena_};
};

std::string json_object(std::span<const Member> members);

/// Adds `object` to `json` with more members, which are written already, before its own.
void append_with_members(std::string& json, std::string_view members, std::string_view object);

/// Stands for the record that has this key in this topic, whatever the order and the types of the key's members.
int64_t identity_of(std::string_view topic, Members key);

/// By its name in any letter case, or null.
const Member* find_member(const Members& members, std::string_view name);

}  // namespace sluice::zone
