#pragma once

#include <span>
#include <string>
#include <string_view>

/// Where formats meet transports. Neither knows more of the other than this.
namespace sluice::formats {

/// One version of some content.
class ByteReader {
 public:
  virtual ~ByteReader() = default;

  /// Fills `buffer`, unless the content ends first, and returns the count of bytes. Throws rather than report the end
  /// of content that was cut short or changed meanwhile.
  virtual size_t read(std::span<char> buffer) = 0;

  /// Starts again, for a format that needs two passes.
  virtual void rewind() = 0;

  /// For messages: "students.csv". Thread-safe.
  [[nodiscard]] virtual const std::string& name() const = 0;
};

class ByteWriter {
 public:
  virtual ~ByteWriter() = default;

  virtual void write(std::string_view bytes) = 0;
};

}  // namespace sluice::formats
