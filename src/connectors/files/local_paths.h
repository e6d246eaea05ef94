#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

/// The calls to this machine's file system that a folder and its uploads share.
namespace sluice::connectors::local {

using Status = struct stat;

void check_code(const std::error_code& code, std::string_view verb, const std::filesystem::path& path);

/// `path` with every symbolic link followed. Its end need not exist.
std::filesystem::path real_path(const std::filesystem::path& path);
/// The same, which must stay under `root`, a real path.
std::filesystem::path real_path_under(const std::filesystem::path& root, const std::string& path);

std::optional<Status> status_of(const std::filesystem::path& path);
void sync_folder(const std::filesystem::path& folder);
void make_folder(const std::filesystem::path& folder);

/// Fails with EINVAL where the file system cannot do that, as on NFS.
int rename_unless_taken(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace sluice::connectors::local
