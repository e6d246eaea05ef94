#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace sluice {

/// How a value's bytes are meant. Stores keep these numbers.
enum class Kind : uint8_t {
  null = 0,
  text = 1,     ///< Valid UTF-8. Dates and timestamps are text too.
  number = 2,   ///< A number as JSON spells it, of any length.
  boolean = 3,  ///< "true" or "false".
  binary = 4,   ///< Any bytes. Text formats show them in base64.
  json = 5,     ///< A JSON object or array.
};

/// One cell: a view of bytes that its batch owns. Numbers stay text throughout, so that they stay exact.
/// It is not initialised by default, which lets a column be allocated without being written twice.
struct Value {
  const char* data;
  uint32_t size;
  Kind kind;

  static Value of(Kind kind, std::string_view bytes) {
    return {bytes.data(), static_cast<uint32_t>(bytes.size()), kind};
  }
  static Value null() { return {nothing, 0, Kind::null}; }
  /// The NULL of a member that its record does not have. Only the batch that a source gives tells it from any other.
  static Value absent() { return {unnamed, 0, Kind::null}; }
  static Value empty_text() { return {nothing, 0, Kind::text}; }
  static Value boolean(bool truth) { return truth ? Value{yes, 4, Kind::boolean} : Value{no, 5, Kind::boolean}; }

  [[nodiscard]] bool is_null() const { return kind == Kind::null; }
  [[nodiscard]] bool is_absent() const { return data == unnamed; }
  [[nodiscard]] std::string_view view() const { return {data, size}; }
  bool operator==(const Value& other) const { return kind == other.kind && view() == other.view(); }

 private:
  static constexpr char nothing[Buffer::slack] = "";
  static constexpr char unnamed[Buffer::slack] = "?";
  static constexpr char yes[2 * Buffer::slack] = "true";
  static constexpr char no[2 * Buffer::slack] = "false";
};

}  // namespace sluice
