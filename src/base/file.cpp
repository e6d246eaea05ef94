#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace sluice {
namespace {

/// Repeats `call(done)` until `size` bytes have moved or it reports the end.
template <class Call>
size_t transfer(size_t size, std::string_view verb, const std::string& path, Call call) {
  size_t done = 0;
  while (done < size) {
    const ssize_t moved = call(done);
    if (moved == 0) break;
    if (moved < 0 && errno != EINTR) fail_with_errno(verb, path);
    if (moved > 0) done += static_cast<size_t>(moved);
  }
  return done;
}

}  // namespace

File::File(std::string path, int flags, unsigned mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail_with_errno("open", path_);
}

File::File(int descriptor, std::string path) : path_(std::move(path)), descriptor_(descriptor) {}

File::File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::scratch() {
  const char* variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  const std::string description = fmt::format("a scratch file in {} (TMPDIR)", folder);
  std::string path = folder + "/sluice-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_with_errno("create", description);
  ::unlink(path.c_str());
  return {descriptor, description};
}

size_t File::read(std::span<char> buffer) const {
  return transfer(buffer.size(), "read", path_,
                  [&](size_t done) { return ::read(descriptor_, buffer.data() + done, buffer.size() - done); });
}

void File::write(std::string_view bytes) const {
  transfer(bytes.size(), "write", path_,
           [&](size_t done) { return ::write(descriptor_, bytes.data() + done, bytes.size() - done); });
}

void File::read_at(uint64_t offset, std::span<char> buffer) const {
  const size_t moved = transfer(buffer.size(), "read", path_, [&](size_t done) {
    return ::pread(descriptor_, buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done));
  });
  if (moved < buffer.size()) fail("cannot read {}: it ends early", path_);
}

void File::write_at(uint64_t offset, std::string_view bytes) const {
  transfer(bytes.size(), "write", path_, [&](size_t done) {
    return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail_with_errno("write", path_);
}

void File::discard(uint64_t first, uint64_t end) const {
  ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(first),
              static_cast<off_t>(end - first));
}

std::string read_file(const std::string& path, size_t most) {
  const File file(path, O_RDONLY);
  std::string content;
  std::array<char, 16384> block{};
  while (const size_t size = file.read(block)) {
    content.append(block.data(), size);
    if (content.size() > most) fail("{} is larger than the limit of {}", path, counted(most, "byte"));
  }
  return content;
}

}  // namespace sluice
