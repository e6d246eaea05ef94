#include "connectors/files/local_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "connectors/files/local_facts.h"
#include "connectors/files/local_file.h"

namespace sluice::connectors {
namespace {

namespace fs = std::filesystem;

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

  [[nodiscard]] bool exists(const std::string& path) const override { return local::status_of(find(path)).has_value(); }

  // Not the device, which machines that share the folder number differently.
  [[nodiscard]] std::string identity(const std::string& folder) const override {
    const auto status = local::status_of(find(folder));
    return status ? std::to_string(status->st_ino) : "";
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    const fs::path real = find(folder);
    std::vector<std::string> names;
    std::error_code code;
    for (fs::directory_iterator entry(real, code); entry != fs::directory_iterator(); entry.increment(code)) {
      names.push_back(entry->path().filename());
    }
    if (code != std::errc::no_such_file_or_directory) local::check_code(code, "list", real);
    return names;
  }

  [[nodiscard]] std::optional<FileEntry> describe(const std::string& path) const override {
    return describe_local(find_entry(path), path);
  }

  [[nodiscard]] std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) const override {
    const fs::path real = find(folder);
    const OwnFiles own(real, local::real_path(config_folder_));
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
    local::make_folder(target.parent_path());
    int result = local::rename_unless_taken(source, target);
    if (result != 0 && errno == EINVAL) {
      result = ::link(source.c_str(), target.c_str());
      if (result == 0) remove(from);
    }
    if (result != 0 && errno != EXDEV) fail_with_errno("move", fmt::format("{} to {}", from, to));
    if (result != 0) move_to_other_volume(from, to);
    local::sync_folder(target.parent_path());
    local::sync_folder(source.parent_path());
  }

  [[nodiscard]] std::unique_ptr<formats::ByteReader> read(const std::string& path) const override {
    const fs::path real = find(path);
    if (local::status_of(real)) return local::open_reader(real, path);
    std::vector<std::string> near = list(fs::path(path).parent_path());
    // Comparing names is slow, and a folder may have millions.
    near.resize(std::min<size_t>(near.size(), 1000));
    fail(
        "cannot open {}: No such file or directory.{}", real.string(),
        local::status_of(real.parent_path()) ? suggest(real.filename().string(), near) : " Its folder is missing too.");
  }

  [[nodiscard]] std::unique_ptr<Upload> upload(const std::string& temporary_path,
                                               const std::string& model) const override {
    const fs::path temporary = find(temporary_path);
    const std::optional<local::Status> replaced = model.empty() ? std::nullopt : local::status_of(find(model));
    if (replaced && !S_ISREG(replaced->st_mode)) fail("cannot replace {}: it is not a regular file", model);
    local::make_folder(temporary.parent_path());
    return local::open_upload(root(), temporary, replaced);
  }

  // It never links and then unlinks: after a crash between the two, nobody could tell whether a reader took the file.
  [[nodiscard]] bool publish(const std::string& temporary_path, const std::string& path,
                             const std::string& own_path) const override {
    const fs::path temporary = find(temporary_path);
    fs::path target = find(path);
    // A volume that is not mounted must not pass for a file that was moved.
    if (!local::status_of(root())) fail_with_errno("reach", root().string());
    if (local::status_of(temporary)) local::make_folder(target.parent_path());
    int result = local::rename_unless_taken(temporary, target);
    if (result != 0 && (errno == EEXIST || errno == EINVAL)) {
      target = find(own_path);
      result = local::rename_unless_taken(temporary, target);
      if (result != 0 && errno == EINVAL) result = ::rename(temporary.c_str(), target.c_str());
    }
    if (const std::error_code code(errno, std::generic_category()); result != 0 && local::status_of(temporary)) {
      local::check_code(code, "write", target);
    }
    // Whoever moved it may have died before this.
    if (local::status_of(target.parent_path())) local::sync_folder(target.parent_path());
    return result == 0;
  }

 private:
  [[nodiscard]] fs::path root() const { return local::real_path(root_.resolve_path()); }
  [[nodiscard]] fs::path find(const std::string& path) const { return local::real_path_under(root(), path); }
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
