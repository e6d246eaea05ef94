#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>

#include "connectors/remote/file_server.h"
#include "formats/growing_file.h"

namespace sluice::connectors {

/// The downloads of one run. It keeps the last that were whole, since a file that is taken once is read for its hash
/// and then for its records. Thread-safe.
class Downloads : public std::enable_shared_from_this<Downloads> {
 public:
  /// Fetches the server's `path` into a scratch file, on a thread of its own, while the result is read. So a slow job
  /// holds no connection, and a second pass reads the same version. Throws at once if the file cannot be opened.
  /// Nothing is kept of a file with no `stamp`.
  std::unique_ptr<formats::ByteReader> read(std::shared_ptr<FileServer> server, const std::stop_token& stop,
                                            std::string path, std::string name, const std::string& stamp);

 private:
  std::shared_ptr<formats::GrowingFile> take(const std::string& version);
  void keep(const std::string& version, std::shared_ptr<formats::GrowingFile> download);

  std::mutex mutex_;
  /// By version, oldest first.
  std::deque<std::pair<std::string, std::shared_ptr<formats::GrowingFile>>> kept_;
};

}  // namespace sluice::connectors
