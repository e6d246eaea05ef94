#pragma once

#include <memory>
#include <string>

#include "connectors/agent.h"
#include "connectors/files/transport.h"
#include "formats/format.h"

namespace sluice::connectors {

/// The file that one run of a load writes.
struct FileTarget {
  std::string path;
  /// Where it is until it is whole. This is the same for every run, so that a successor knows where to look.
  std::string staging_folder;
  formats::FileType type;
  /// A file of records replaces the one that is there. A file of changes never does, and is left out if it has none.
  formats::Content content;
  char delimiter;
};

/// Removes the temporary files of the load's earlier workers, so that none of them can still put its file in place.
std::unique_ptr<Sink> open_file_sink(std::shared_ptr<const Transport> transport, FileTarget target,
                                     const LoadRequest& request);

}  // namespace sluice::connectors
