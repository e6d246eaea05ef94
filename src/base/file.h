#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace sluice {

/// An open file. Every failure throws an Error that names it.
class File {
 public:
  /// `flags` are those of open(2); close-on-exec is added.
  File(std::string path, int flags, unsigned mode = 0666);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  /// A nameless file under TMPDIR, which vanishes with the process however that ends.
  static File scratch();

  /// Fills `buffer`, unless the file ends first. Returns the count of bytes read.
  size_t read(std::span<char> buffer) const;
  void write(std::string_view bytes) const;

  /// These two are thread-safe. Reading past the end is an error.
  void read_at(uint64_t offset, std::span<char> buffer) const;
  void write_at(uint64_t offset, std::string_view bytes) const;

  void sync() const;

  /// Gives back the space of the bytes from `first` up to `end`, where the file system can.
  void discard(uint64_t first, uint64_t end) const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  File(int descriptor, std::string path);

  std::string path_;
  int descriptor_;
};

/// The whole of a small file. Throws if it holds more than `most` bytes.
std::string read_file(const std::string& path, size_t most);

}  // namespace sluice
