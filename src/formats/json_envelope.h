#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_reader.h"

namespace sluice::formats {

/// The steps of a JSON pointer. Throws if it is malformed.
std::vector<std::string> parse_pointer(std::string_view pointer);

inline bool is_json_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

/// Whether `token` is a number as JSON spells it, of any length.
bool is_json_number(std::string_view token);

/// Walks and checks the parts of a JSON document around its array of records, which may be of any size.
class JsonEnvelope {
 public:
  JsonEnvelope(TextReader& text, const std::string& pointer)
      : text_(text), pointer_(pointer), steps_(parse_pointer(pointer)) {}

  /// Consumes everything through the bracket that opens the records.
  void enter();
  /// Consumes everything after the bracket that closes them.
  void leave();

  /// The next byte that is not white space, which it consumes up to; NUL at the end.
  char look();

 private:
  void enter_step(const std::string& step);
  bool has_next(char closer, bool is_first);
  std::string read_name();
  void skip_value(size_t depth);
  void skip_string(std::string* kept);
  void skip_scalar();
  [[noreturn]] void fail_on_syntax();

  TextReader& text_;
  std::string pointer_;
  std::vector<std::string> steps_;
  /// The closing bracket of each container that the records are in.
  std::string closers_;
  bool is_past_records_ = false;
};

}  // namespace sluice::formats
