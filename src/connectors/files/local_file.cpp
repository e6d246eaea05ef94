#include "connectors/files/local_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "formats/on_disk.h"

namespace sluice::connectors::local {

namespace fs = std::filesystem;

namespace {

class LocalReader : public formats::ByteReader, public formats::OnDisk {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  LocalReader(const fs::path& path, std::string name)
      : file_(path, O_RDONLY | O_NONBLOCK), name_(std::move(name)), opened_(status()) {
    if (!S_ISREG(opened_.st_mode)) fail("cannot read {}: it is not a regular file", file_.path());
  }

  size_t read(std::span<char> buffer) override {
    const size_t size = file_.read(buffer);
    offset_ += static_cast<off_t>(size);
    const bool is_last = size < buffer.size();
    if (offset_ > opened_.st_size || (is_last && (offset_ != opened_.st_size || has_changed()))) {
      fail("{} changed while it was being read. Have it written under another name and then renamed, or run later.",
           name_);
    }
    return size;
  }

  void rewind() override {
    offset_ = ::lseek(file_.descriptor(), 0, SEEK_SET);
    if (offset_ != 0) fail_with_errno("read", file_.path());
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const File& file() const override { return file_; }

 private:
  [[nodiscard]] Status status() const {
    Status status{};
    if (::fstat(file_.descriptor(), &status) != 0) fail_with_errno("read", file_.path());
    return status;
  }

  [[nodiscard]] bool has_changed() const {
    const Status now = status();
    const auto differs = [&](timespec Status::* time) {
      return (now.*time).tv_sec != (opened_.*time).tv_sec || (now.*time).tv_nsec != (opened_.*time).tv_nsec;
    };
    // Renaming a new version over the file unlinks this one, which sets its ctime and leaves it whole.
    return now.st_size != opened_.st_size || differs(&Status::st_mtim) ||
           (differs(&Status::st_ctim) && now.st_nlink == opened_.st_nlink);
  }

  File file_;
  std::string name_;
  Status opened_;
  off_t offset_ = 0;
};

class LocalUpload : public Upload {
 public:
  LocalUpload(fs::path root, const fs::path& temporary, const std::optional<Status>& model)
      : root_(std::move(root)), file_(temporary, O_WRONLY | O_CREAT | O_EXCL, model ? 0600 : 0666), model_(model) {}
  LocalUpload(const LocalUpload&) = delete;
  LocalUpload& operator=(const LocalUpload&) = delete;
  ~LocalUpload() override {
    if (!is_kept_) ::unlink(file_.path().c_str());
  }

  void write(std::string_view bytes) override {
    constexpr off_t stride = 2 * limits::mebibyte;
    file_.write(bytes);
    size_ += static_cast<off_t>(bytes.size());
    // Starting the disk early keeps the final sync short. That sync reports any failure.
    if (const off_t whole = size_ / stride * stride; whole > started_) {
      ::sync_file_range(file_.descriptor(), started_, whole - started_, SYNC_FILE_RANGE_WRITE);
      // Nothing here reads it back, so a large file need not push other work out of memory.
      constexpr off_t kept = 16 * stride;
      if (started_ > kept) ::posix_fadvise(file_.descriptor(), 0, started_ - kept, POSIX_FADV_DONTNEED);
      started_ = whole;
    }
  }

  void finish() override {
    if (model_) copy_permissions(*model_);
    file_.sync();
  }

  void keep() override {
    sync_folder(fs::path(file_.path()).parent_path());
    is_kept_ = true;
  }

  void replace(const std::string& path) override {
    const fs::path target = prepare(path);
    if (::rename(file_.path().c_str(), target.c_str()) != 0) fail_to_name(target);
    sync_folder(target.parent_path());
  }

  bool add(const std::string& path) override {
    const fs::path target = prepare(path);
    int result = rename_unless_taken(file_.path(), target);
    // A second name is as atomic, and the destructor removes the first.
    if (result != 0 && errno == EINVAL) result = ::link(file_.path().c_str(), target.c_str());
    if (result != 0 && errno == EEXIST) return false;
    if (result != 0) fail_to_name(target);
    sync_folder(target.parent_path());
    return true;
  }

 private:
  void copy_permissions(const Status& model) const {
    // Only root may give a file away, and only to its own groups may anyone else.
    const bool has_group = ::fchown(file_.descriptor(), model.st_uid, model.st_gid) == 0 ||
                           ::fchown(file_.descriptor(), static_cast<uid_t>(-1), model.st_gid) == 0;
    mode_t mode = model.st_mode & 0777;
    // What was granted to one group must not pass to another.
    if (!has_group) mode = (mode & 0707) | (mode & 0007) << 3;
    if (::fchmod(file_.descriptor(), mode) != 0 && errno != EPERM && errno != EOPNOTSUPP) {
      fail_with_errno("set the permissions of", file_.path());
    }
  }

  [[nodiscard]] fs::path prepare(const std::string& path) const {
    fs::path target = real_path_under(root_, path);
    make_folder(target.parent_path());
    return target;
  }

  [[noreturn]] static void fail_to_name(const fs::path& target) {
    if (errno == ENOENT)
      fail("cannot write {}: its temporary file was removed, perhaps by a later run", target.string());
    fail_with_errno("write", target.string());
  }

  fs::path root_;
  File file_;
  std::optional<Status> model_;
  off_t size_ = 0;
  off_t started_ = 0;
  bool is_kept_ = false;
};

}  // namespace

std::unique_ptr<formats::ByteReader> open_reader(const fs::path& path, std::string name) {
  return std::make_unique<LocalReader>(path, std::move(name));
}

std::unique_ptr<Upload> open_upload(fs::path root, const fs::path& temporary, const std::optional<Status>& model) {
  return std::make_unique<LocalUpload>(std::move(root), temporary, model);
}

}  // namespace sluice::connectors::local
