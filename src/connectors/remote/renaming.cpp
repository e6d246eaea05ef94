#include "connectors/remote/renaming.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors {
namespace {

[[noreturn]] void fail_to_rename(const std::string& from, const std::string& to, const std::string& words) {
  fail("cannot rename {} to {}: the server answered: {}", printable(from), printable(to), words);
}

}  // namespace

void make_folder_for(FileSession& session, const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  if (folder.empty() || folder == "/" || session.describe(folder)) return;
  make_folder_for(session, folder);
  // Another run may be making it too.
  if (const Refusal refusal = session.make_folder(folder); refusal && !session.describe(folder))
    fail("cannot create the folder {}: the server answered: {}", printable(folder), *refusal);
}

Renamed rename_unless_taken(FileSession& session, const std::string& from, const std::string& to) {
  if (session.describe(to)) return Renamed::name_taken;
  if (!session.describe(from)) return Renamed::source_gone;
  make_folder_for(session, to);
  const Refusal refusal = session.rename(from, to);
  if (!refusal) return Renamed::done;
  if (!session.describe(from)) return Renamed::source_gone;
  if (session.describe(to)) return Renamed::name_taken;
  fail_to_rename(from, to, *refusal);
}

bool rename_replacing(FileSession& session, const std::string& from, const std::string& to) {
  make_folder_for(session, to);
  const Refusal at_one_stroke = session.rename_over(from, to);
  if (!at_one_stroke) return true;
  if (!session.describe(from)) return false;
  const std::optional<FileEntry> old = session.describe(to);
  const std::string aside = from + ".old";
  if (!old || old->is_folder || session.rename(to, aside)) fail_to_rename(from, to, *at_one_stroke);
  if (const Refusal refusal = session.rename(from, to)) {
    rename_unless_taken(session, aside, to);
    fail_to_rename(from, to, *refusal);
  }
  // If it stays, the next run removes it with the other temporary files.
  static_cast<void>(session.remove(aside));
  return true;
}

}  // namespace sluice::connectors
