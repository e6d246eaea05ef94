#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json_parser.h"

namespace sluice::zone {

/// Takes JSON apart one level at a time, and keeps its numbers as they are written. Not thread-safe.
class JsonParts {
 public:
  struct Part {
    /// Empty for an array's item.
    std::string name;
    Kind kind;
    std::string text;
  };

  /// The members of an object, or the items of an array. Throws if it is neither, or has more than `most`.
  std::vector<Part> of(std::string_view json, size_t most = SIZE_MAX);

 private:
  Arena arena_;
  formats::JsonParser parser_{arena_};
  Buffer padded_;
};

}  // namespace sluice::zone
