#pragma once

#include <string>

#include "connectors/remote/file_session.h"

/// Safe ways to name a file, made of what any server can do. They make the folders that are missing.
namespace sluice::connectors {

void make_folder_for(FileSession& session, const std::string& path);

enum class Renamed { done, name_taken, source_gone };

Renamed rename_unless_taken(FileSession& session, const std::string& from, const std::string& to);

/// Returns false, with `to` as it was, if `from` has gone. Where a rename cannot replace a file, the old one first
/// steps aside, to `from` + ".old": then `to` is missing for a moment, but never partial.
[[nodiscard]] bool rename_replacing(FileSession& session, const std::string& from, const std::string& to);

}  // namespace sluice::connectors
