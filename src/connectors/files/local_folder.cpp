#include "connectors/files/local_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/random.h"
#include "connectors/files/local_facts.h"
#include "formats/on_disk.h"

namespace sluice::connectors {
namespace {

namespace fs = std::filesystem;

using Status = struct stat;

void check_code(const std::error_code& code, std::string_view verb, const fs::path& path) {
  if (code) fail("cannot {} {}: {}", verb, path.string(), code.message());
}

/// `path` with every symbolic link followed. Its end need not exist.
fs::path real_path(const fs::path& path) {
  std::error_code code;
  fs::path real = fs::weakly_canonical(fs::absolute(path), code);
  // It looks twice, and another process may move the file in between.
  if (code == std::errc::no_such_file_or_directory) real = fs::weakly_canonical(fs::absolute(path), code);
  check_code(code, "reach", path);
  return real.has_filename() ? real : real.parent_path();
}

/// `root` is a real path.
fs::path real_path_under(const fs::path& root, const std::string& path) {
  fs::path real = real_path(root / path);
  if (std::ranges::mismatch(root, real).in1 != root.end()) {
    fail("a symbolic link leads {} outside the agent's `root`, {}. Set `root` to a folder that holds its target.", path,
         root.string());
  }
  return real;
}

std::optional<Status> status_of(const fs::path& path) {
  Status status{};
  if (::stat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT) fail_with_errno("reach", path.string());
  return std::nullopt;
}

void sync_folder(const fs::path& folder) {
  const File file(folder, O_RDONLY | O_DIRECTORY);
  // Some network file systems cannot sync a folder, and need not.
  if (::fsync(file.descriptor()) != 0 && errno != EINVAL) fail_with_errno("write", file.path());
}

void make_folder(const fs::path& folder) {
  if (status_of(folder)) return;
  make_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) fail_with_errno("create", folder.string());
  sync_folder(folder.parent_path());
}

/// Fails with EINVAL where the file system cannot do that, as on NFS.
int rename_unless_taken(const fs::path& from, const fs::path& to) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
}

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

class LocalFolder : public Transport {
 public:
  LocalFolder(config::Text root, std::string config_folder)
      : root_(std::move(root)), config_folder_(std::move(config_folder)) {}

  [[nodiscard]] std::string check() const override {
    const std::string folder = root();
    const File readable(folder, O_RDONLY | O_DIRECTORY);
    return fmt::format("the folder {} is {}", folder, ::access(folder.c_str(), W_OK) == 0 ? "writable" : "read-only");
  }

  [[nodiscard]] std::string place(const std::string& path) const override {
    return "file:" + root_.portable(fs::path(root_.resolve_path()) / path);
  }

  [[nodiscard]] bool exists(const std::string& path) const override { return status_of(find(path)).has_value(); }

  // Not the device, which machines that share the folder number differently.
  [[nodiscard]] std::string identity(const std::string& folder) const override {
    const auto status = status_of(find(folder));
    return status ? std::to_string(status->st_ino) : "";
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    const fs::path real = find(folder);
    std::vector<std::string> names;
    std::error_code code;
    for (fs::directory_iterator entry(real, code); entry != fs::directory_iterator(); entry.increment(code)) {
      names.push_back(entry->path().filename());
    }
    if (code != std::errc::no_such_file_or_directory) check_code(code, "list", real);
    return names;
  }

  [[nodiscard]] std::optional<FileEntry> describe(const std::string& path) const override {
    return describe_local(find_entry(path), path);
  }

  [[nodiscard]] std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) const override {
    const fs::path real = find(folder);
    const OwnFiles own(real, real_path(config_folder_));
    std::vector<FileEntry> entries;
    for (const std::string& name : list(folder)) {
      if (!wants(name) || own.has(name)) continue;
      if (auto entry = describe_local(real / name, fs::path(folder) / name)) entries.push_back(std::move(*entry));
    }
    return entries;
  }

  [[nodiscard]] bool is_open_for_writing(const std::string& path) const override {
    return has_writer(find_entry(path));
  }

  void remove(const std::string& path) const override {
    const fs::path entry = find_entry(path);
    if (::unlink(entry.c_str()) != 0 && errno != ENOENT) fail_with_errno("remove", entry.string());
  }

  void move(const std::string& from, const std::string& to) const override {
    const fs::path source = find_entry(from);
    const fs::path target = find_entry(to);
    make_folder(target.parent_path());
    int result = rename_unless_taken(source, target);
    if (result != 0 && errno == EINVAL) {
      result = ::link(source.c_str(), target.c_str());
      if (result == 0) remove(from);
    }
    if (result != 0 && errno != EXDEV) fail_with_errno("move", fmt::format("{} to {}", from, to));
    if (result != 0) move_to_other_volume(from, to);
    sync_folder(target.parent_path());
    sync_folder(source.parent_path());
  }

  [[nodiscard]] std::unique_ptr<formats::ByteReader> read(const std::string& path) const override {
    return std::make_unique<LocalReader>(find(path), path);
  }

  [[nodiscard]] std::unique_ptr<Upload> upload(const std::string& temporary_path,
                                               const std::string& model) const override {
    const fs::path temporary = find(temporary_path);
    const std::optional<Status> replaced = model.empty() ? std::nullopt : status_of(find(model));
    if (replaced && !S_ISREG(replaced->st_mode)) fail("cannot replace {}: it is not a regular file", model);
    make_folder(temporary.parent_path());
    return std::make_unique<LocalUpload>(root(), temporary, replaced);
  }

  // It never links and then unlinks: after a crash between the two, nobody could tell whether a reader took the file.
  [[nodiscard]] bool publish(const std::string& temporary_path, const std::string& path,
                             const std::string& own_path) const override {
    const fs::path temporary = find(temporary_path);
    fs::path target = find(path);
    // A volume that is not mounted must not pass for a file that was moved.
    if (!status_of(root())) fail_with_errno("reach", root().string());
    if (status_of(temporary)) make_folder(target.parent_path());
    int result = rename_unless_taken(temporary, target);
    if (result != 0 && (errno == EEXIST || errno == EINVAL)) {
      target = find(own_path);
      result = rename_unless_taken(temporary, target);
      if (result != 0 && errno == EINVAL) result = ::rename(temporary.c_str(), target.c_str());
    }
    if (const std::error_code code(errno, std::generic_category()); result != 0 && status_of(temporary)) {
      check_code(code, "write", target);
    }
    // Whoever moved it may have died before this.
    if (status_of(target.parent_path())) sync_folder(target.parent_path());
    return result == 0;
  }

 private:
  [[nodiscard]] fs::path root() const { return real_path(root_.resolve_path()); }
  [[nodiscard]] fs::path find(const std::string& path) const { return real_path_under(root(), path); }
  /// As `find`, but a link at the end is not followed.
  [[nodiscard]] fs::path find_entry(const fs::path& path) const { return find(path.parent_path()) / path.filename(); }

  void move_to_other_volume(const std::string& from, const std::string& to) const {
    const auto copy = upload(fs::path(to).replace_filename(".sluice-" + random_suffix() + ".tmp"), from);
    const auto original = read(from);
    std::string block(limits::mebibyte, '\0');
    while (const size_t size = original->read(block)) copy->write({block.data(), size});
    copy->finish();
    if (!copy->add(to)) fail("cannot move {} to {}: that name is taken", from, to);
    remove(from);
  }

  config::Text root_;
  std::string config_folder_;
};

}  // namespace

std::shared_ptr<const Transport> local_folder(config::Text root, std::string config_folder) {
  return std::make_shared<LocalFolder>(std::move(root), std::move(config_folder));
}

}  // namespace sluice::connectors
