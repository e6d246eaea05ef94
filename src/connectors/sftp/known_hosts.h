#pragma once

#include <set>
#include <string>

#include "base/file.h"

namespace sluice::connectors {

/// A file in the form of OpenSSH's known_hosts. libssh skips its revocations, and any line with a tab or a CR.
class KnownHosts {
 public:
  explicit KnownHosts(const std::string& path);

  /// Of a copy that libssh can read.
  [[nodiscard]] std::string path() const;
  /// For any host.
  [[nodiscard]] bool revokes(const std::string& key_base64) const { return revoked_.contains(key_base64); }

 private:
  File copy_ = File::scratch();
  std::set<std::string> revoked_;
};

}  // namespace sluice::connectors
