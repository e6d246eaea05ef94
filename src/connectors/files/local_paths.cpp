#include "connectors/files/local_paths.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/file.h"

namespace sluice::connectors::local {

namespace fs = std::filesystem;

void check_code(const std::error_code& code, std::string_view verb, const fs::path& path) {
  if (code) fail("cannot {} {}: {}", verb, path.string(), code.message());
}

fs::path real_path(const fs::path& path) {
  std::error_code code;
  fs::path real = fs::weakly_canonical(fs::absolute(path), code);
  // It looks twice, and another process may move the file in between.
  if (code == std::errc::no_such_file_or_directory) real = fs::weakly_canonical(fs::absolute(path), code);
  check_code(code, "reach", path);
  return real.has_filename() ? real : real.parent_path();
}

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

int rename_unless_taken(const fs::path& from, const fs::path& to) {
  return ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE);
}

}  // namespace sluice::connectors::local
