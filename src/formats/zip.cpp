#include "formats/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <new>
#include <optional>
#include <utility>

#include "base/ascii.h"
#include "base/buffer.h"
#include "formats/input_limits.h"
#include "formats/scratch_bytes.h"

namespace sluice::formats {
namespace {

constexpr size_t zip_block_bytes = 65536;

/// One walk through an archive. It keeps its own place in the file, so that several can go on at once.
class ZipWalk {
 public:
  explicit ZipWalk(const ByteReader& zip)
      : zip_(zip), descriptor_(dynamic_cast<const OnDisk&>(zip).file().descriptor()) {
    if (!archive_) throw std::bad_alloc();
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) fail_with_errno("read", zip.name());
    size_ = status.st_size;
    block_.resize(zip_block_bytes);
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_set_callback_data(archive_.get(), this);
    archive_read_set_read_callback(archive_.get(), read_block);
    archive_read_set_seek_callback(archive_.get(), seek);
    if (archive_read_open1(archive_.get()) != ARCHIVE_OK) fail_on_damage();
  }
  ZipWalk(const ZipWalk&) = delete;
  ZipWalk& operator=(const ZipWalk&) = delete;
  ~ZipWalk() = default;

  /// Goes to the next part, and gives its name.
  std::optional<std::string> next() {
    // libarchive drops a name that the locale cannot spell.
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t usual = ::uselocale(utf8);
    const int status = archive_read_next_header(archive_.get(), &entry_);
    const bool is_read = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    const char* path = is_read ? archive_entry_pathname(entry_) : nullptr;
    ::uselocale(usual);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (!is_read) fail_on_damage();
    return path == nullptr ? "" : path;
  }

  void check_part() const {
    if (archive_entry_is_encrypted(entry_) != 0) fail("{} has a password. Save it without one.", zip_.name());
    check_inflation(zip_.name(), size_, std::max<int64_t>(archive_entry_size(entry_), 0));
  }

  /// The part's CRC is checked at its end.
  size_t read(std::span<char> buffer) {
    size_t filled = 0;
    while (filled < buffer.size()) {
      const la_ssize_t count = archive_read_data(archive_.get(), buffer.data() + filled, buffer.size() - filled);
      if (count < 0) fail_on_damage();
      if (count == 0) break;
      filled += count;
    }
    // The size that the directory states may be a lie.
    check_inflation(zip_.name(), size_, unpacked_ += filled);
    return filled;
  }

  [[noreturn]] void fail_on_damage() const {
    const char* reason = archive_error_string(archive_.get());
    fail("{} is damaged or cut short: {}", zip_.name(),
         printable(trim(reason == nullptr ? "it cannot be unpacked" : reason)));
  }

 private:
  static la_ssize_t read_block(archive* reader, void* walk, const void** block) {
    ZipWalk& self = *static_cast<ZipWalk*>(walk);
    *block = self.block_.data();
    const ssize_t count = ::pread(self.descriptor_, self.block_.data(), self.block_.size(), self.offset_);
    if (count < 0) archive_set_error(reader, errno, "it cannot be read");
    self.offset_ += std::max<ssize_t>(count, 0);
    return count;
  }

  static la_int64_t seek(archive* /*reader*/, void* walk, la_int64_t offset, int whence) {
    ZipWalk& self = *static_cast<ZipWalk*>(walk);
    if (whence != SEEK_SET) offset += whence == SEEK_END ? self.size_ : self.offset_;
    return offset < 0 ? ARCHIVE_FATAL : self.offset_ = offset;
  }

  const ByteReader& zip_;
  int descriptor_;
  int64_t size_ = 0;
  int64_t offset_ = 0;
  uint64_t unpacked_ = 0;
  Buffer block_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
};

class Part final : public ByteReader {
 public:
  Part(std::shared_ptr<const ByteReader> zip, const std::string& part)
      : zip_(std::move(zip)), part_(ascii_lower(part)), name_(fmt::format("{} ({})", zip_->name(), printable(part))) {}

  bool find() {
    walk_.emplace(*zip_);
    while (const std::optional<std::string> name = walk_->next()) {
      if (ascii_lower(*name) != part_) continue;
      walk_->check_part();
      return true;
    }
    return false;
  }

  size_t read(std::span<char> buffer) override { return walk_->read(buffer); }

  void rewind() override {
    if (!find()) walk_->fail_on_damage();
  }

  [[nodiscard]] const std::string& name() const override { return name_; }

 private:
  std::shared_ptr<const ByteReader> zip_;
  std::string part_;
  std::string name_;
  std::optional<ZipWalk> walk_;
};

void check_workbook_start(const std::string& name, std::string_view start) {
  if (start.starts_with("\xD0\xCF\x11\xE0"))
    fail("{} is an old .xls workbook, or has a password. Save it as .xlsx without one.", name);
  if (!start.starts_with("PK"))
    fail("{} is {}. If it is text, set `format`.", name, start.empty() ? "empty" : "not an .xlsx workbook");
}

std::unique_ptr<ByteReader> scratch_copy(ByteReader& bytes, bool is_workbook) {
  auto copy = std::make_unique<ScratchBytes>(bytes.name());
  Buffer block;
  do {
    block.resize(zip_block_bytes);
    block.resize(bytes.read(block.span()));
    if (is_workbook && copy->size() == 0) check_workbook_start(bytes.name(), block.view());
    copy->write(block.view());
  } while (block.size() == zip_block_bytes);
  return copy;
}

}  // namespace

Zip::Zip(std::unique_ptr<ByteReader> bytes)
    : bytes_(dynamic_cast<const OnDisk*>(bytes.get()) != nullptr ? std::move(bytes) : scratch_copy(*bytes, false)) {}

Zip Zip::of_workbook(ByteReader& bytes) { return Zip(scratch_copy(bytes, true)); }

std::unique_ptr<ByteReader> Zip::open(const std::string& part) const {
  auto reader = std::make_unique<Part>(bytes_, part);
  if (!reader->find()) return nullptr;
  return reader;
}

std::vector<std::string> Zip::list() const {
  std::vector<std::string> names;
  ZipWalk walk(*bytes_);
  while (std::optional<std::string> name = walk.next()) names.push_back(std::move(*name));
  return names;
}

}  // namespace sluice::formats
