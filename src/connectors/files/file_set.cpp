#include "connectors/files/file_set.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "connectors/files/file_content.h"

namespace sluice::connectors {
namespace {

constexpr const char* usual_move_to = "done";
constexpr const char* usual_set_aside = "set-aside";
constexpr Milliseconds usual_local_settle{500};

}  // namespace

void FileSet::Settings::describe(config::Fields<Settings>& fields) {
  fields
      .optional("after", &Settings::after,
                "What becomes of a file once it is loaded. With this, a `path` that is no pattern is taken once too.")
      .shows_default("\"keep\"");
  fields.optional("move_to", &Settings::move_to,
                  "The folder for loaded files, from `root`. By default `done`, in the pattern's own folder.");
  fields.optional(
      "set_aside", &Settings::set_aside,
      "Unless files are kept: the folder for bad ones. By default `set-aside`, in the pattern's own folder.");
}

FileSet::FileSet(config::Section& section, std::shared_ptr<const Transport> transport, PathSetting path,
                 Settings settings, Proof proof, FileDecoder decoder)
    : transport_(std::move(transport)),
      path_(std::move(path)),
      settings_(std::move(settings)),
      move_to_(settings_.move_to, section.context().arguments),
      set_aside_(settings_.set_aside, section.context().arguments),
      proof_(std::move(proof)),
      decoder_(std::move(decoder)) {
  const auto check = [&](const char* key, const PathSetting& setting, bool applies, std::string_view when) {
    if (!section.has(key)) return;
    if (!applies) return section.report(key, fmt::format("`{}` applies only with {}.", key, when));
    if (!setting.text().has_references() && !path_.text().has_references())
      section.attempt(key, [&] { static_cast<void>(folder(setting, key)); });
  };
  check("move_to", move_to_, after() == After::move, R"(`after = "move"`)");
  check("set_aside", set_aside_, after() != After::keep, R"(`after = "move"` or `"delete"`)");
}

FileSet FileSet::heeding(const std::stop_token& stop) const {
  FileSet files = *this;
  files.transport_ = transport_->heeding(stop);
  return files;
}

After FileSet::after() const { return settings_.after.value_or(settings_.move_to.empty() ? After::keep : After::move); }

bool FileSet::is_one_file() const {
  if (settings_.after || after() != After::keep || PathPattern::has_wildcards(path_.text().written(), "*?"))
    return false;
  try {
    return PathPattern::has_wildcards(path_.text().written()) && transport_->exists(pattern().literal());
  } catch (const Error&) {
    // Listing it says why.
    return false;
  }
}

std::vector<FileEntry> FileSet::list() const {
  static_cast<void>(transport_->check());
  std::vector<FileEntry> files = pattern().find(*transport_, skipped_folders());
  std::erase_if(files, [&](const FileEntry& file) { return proof_.is_side_file(file.path); });
  return files;
}

bool FileSet::would_take(std::string_view place) const {
  const std::string path = path_.match_place(*transport_, place);
  return !path.empty() &&
         std::ranges::none_of(skipped_folders(), [&](const std::string& skipped) { return is_under(path, skipped); });
}

std::vector<std::string> FileSet::skipped_folders() const {
  if (after() == After::keep) return {};
  return {folder(move_to_, usual_move_to), folder(set_aside_, usual_set_aside)};
}

Milliseconds FileSet::watch(std::span<const FileEntry> files) const {
  std::vector<std::string> versions;
  for (const FileEntry& file : files) versions.push_back(file.path + '\n' + file.stamp);
  const std::vector<Milliseconds> watched = watch_->see(versions);
  Milliseconds left{};
  for (size_t index = 0; index < files.size(); ++index) {
    const Proof::Verdict verdict = proof_.judge(*transport_, files[index]);
    left = std::max(left, proof_.settle(*transport_, verdict, usual_local_settle) - watched[index]);
  }
  return left;
}

bool FileSet::may_be_unfinished(const FileEntry& file) const {
  if (proof_.checksum_of(file.path).empty() || proof_.judge(*transport_, file).is_finished) return false;
  try {
    digest_of(*proof_.read(*transport_, file.path, file.path));
    return false;
  } catch (const Error&) {
    return true;
  }
}

void FileSet::put_away_side_files(const std::string& origin) const {
  // Those of a file that has come since are its own.
  if (!proof_.has_side_files() || transport_->describe(origin)) return;
  for (const std::string& path : proof_.side_files_of(origin)) {
    if (after() == After::remove || !is_under(path, pattern().folder())) {
      transport_->remove(path);
    } else if (transport_->describe(path)) {
      transport_->move(path, path_when_moved(path));
    }
  }
}

bool FileSet::is_at_rest(const FileEntry& file) const {
  if (transport_->is_open_for_writing(file.path)) return false;
  const std::optional<FileEntry> now = transport_->describe(file.path);
  return now && now->stamp == file.stamp;
}

std::string FileSet::path_when_moved(const std::string& origin) const {
  return free_path(folder(move_to_, usual_move_to), origin);
}

std::string FileSet::path_when_set_aside(const std::string& origin) const {
  return free_path(folder(set_aside_, usual_set_aside), origin);
}

std::string FileSet::folder(const PathSetting& setting, const char* usual) const {
  const std::string own = pattern().folder();
  if (setting.text().empty()) return std::filesystem::path(own) / usual;
  std::string chosen = setting.resolve_folder();
  if (is_under(own, chosen)) {
    fail("the folder {} holds the files that `path` matches, so they could be taken again. Choose another.",
         quoted_value(chosen));
  }
  return chosen;
}

std::string FileSet::free_path(const std::string& folder, const std::string& origin) const {
  std::string path = folder + "/" + pattern().name_of(origin);
  if (transport_->describe(path)) {
    path.insert(formats::extension_start(path),
                fmt::format("-{}-{}", format_time(now(), "%Y%m%d-%H%M%S", "UTC"), random_suffix()));
  }
  return path;
}

}  // namespace sluice::connectors
