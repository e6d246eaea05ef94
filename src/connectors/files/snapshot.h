#pragma once

#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "connectors/files/single_file.h"

namespace sluice::connectors {

/// One version of each file that a run and its family read. They are waited for together, and are all as they were at
/// one moment. Thread-safe.
class Snapshot {
 public:
  /// Says beforehand that `file`, which must outlive this, will be read.
  void expect(const SingleFile& file, std::string checkpoint);

  /// Waits until it and all that are expected can be read, and throws if one cannot in time.
  [[nodiscard]] Sighting await(const SingleFile& file, const ExtractRequest& request);

  /// Calls `fetch` unless that version is at hand already, and has been checked against `checksum`, if that is not
  /// empty.
  [[nodiscard]] formats::Zip zip(const std::string& version, const std::string& checksum,
                                 const std::function<formats::Zip()>& fetch);

 private:
  struct Wanted {
    const SingleFile* file;
    std::string checkpoint;
    Sighting sighting;
    /// It is thrown when this file's turn comes, so that the right job is blamed.
    std::exception_ptr fault;
    bool is_fixed = false;
  };

  void watch(const RunInfo& run);
  /// Returns the path of a file that is not as it was last time, or "".
  std::string look_at_all(const RunInfo& run);

  std::mutex mutex_;
  std::vector<Wanted> wanted_;
  std::map<std::pair<std::string, std::string>, formats::Zip> zips_;
};

}  // namespace sluice::connectors
