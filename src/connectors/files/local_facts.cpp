#include "connectors/files/local_facts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "config/file_name.h"

namespace sluice::connectors {
namespace {

namespace fs = std::filesystem;

/// Others, such as NFS, refuse a lease whether or not the file has a writer.
bool grants_leases(int descriptor) {
  constexpr std::array<int64_t, 5> local{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                         OVERLAYFS_SUPER_MAGIC};
  struct statfs volume{};
  return ::fstatfs(descriptor, &volume) == 0 && std::ranges::count(local, volume.f_type) > 0;
}

}  // namespace

std::optional<FileEntry> describe_local(const fs::path& file, std::string path) {
  struct stat status{};
  if (::lstat(file.c_str(), &status) != 0) {
    if (errno != ENOENT && errno != ENOTDIR) fail_with_errno("reach", file.string());
    return std::nullopt;
  }
  const bool is_link = S_ISLNK(status.st_mode);
  if (is_link && ::stat(file.c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return std::nullopt;
  // A writer can set the first time back, but not the second.
  const timespec written = status.st_mtim;
  const timespec changed = status.st_ctim;
  return FileEntry{
      .path = std::move(path),
      .is_folder = S_ISDIR(status.st_mode),
      .is_link = is_link,
      .size = static_cast<uint64_t>(status.st_size),
      .modified = Instant(std::chrono::seconds(written.tv_sec) + Milliseconds(written.tv_nsec / 1'000'000)),
      .stamp = fmt::format("{} {}.{} {}.{}", status.st_size, written.tv_sec, written.tv_nsec, changed.tv_sec,
                           changed.tv_nsec)};
}

// Linux refuses a read lease on a file that any process has open for writing.
bool has_writer(const fs::path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return false;
  bool is_refused = false;
  // A writer that comes during the lease causes a signal. The usual one would end the process.
  if (grants_leases(descriptor) && ::fcntl(descriptor, F_SETSIG, SIGURG) == 0) {
    is_refused = ::fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    ::fcntl(descriptor, F_SETLEASE, F_UNLCK);
  }
  ::close(descriptor);
  return is_refused;
}

OwnFiles::OwnFiles(const fs::path& folder, const fs::path& config_folder)
    : is_in_config_(std::ranges::mismatch(config_folder, folder).in1 == config_folder.end()) {
  std::error_code code;
  for (fs::directory_iterator entry("/proc/self/fd", code); entry != fs::directory_iterator(); entry.increment(code)) {
    const auto descriptor = static_cast<int>(parse_integer(entry->path().filename().native()).value_or(-1));
    if ((::fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDWR) continue;
    if (const fs::path file = fs::read_symlink(entry->path(), code); file.parent_path() == folder)
      open_.insert(file.filename());
  }
}

bool OwnFiles::has(const std::string& name) const {
  return (is_in_config_ && config::is_toml_name(name)) || open_.contains(name);
}

}  // namespace sluice::connectors
