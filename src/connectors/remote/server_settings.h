#pragma once

#include <optional>
#include <string>

#include "config/settings.h"
#include "net/server_url.h"

namespace sluice::connectors {

/// A server of files and an account on it, with their references read.
struct FileAccount {
  /// With its port, and without a path.
  net::ServerUrl url;
  std::string user;
  /// Absolute, or from the login folder, which is "". No slash ends it, unless it is "/".
  std::string root;
};

/// The keys that `sftp` and `ftp` share.
struct FileServerSettings {
  config::Text url;
  config::Text host;
  std::optional<int> port;
  config::Text user;
  config::SecretText password;
  config::Text root;
  Milliseconds timeout = std::chrono::seconds(60);
  /// "sftp" or "ftp". Not a key.
  std::string scheme;

  static void describe(config::Fields<FileServerSettings>& fields);

  /// Takes the keys, and reports what is wrong with those that hold no reference.
  static FileServerSettings read(config::Section& section, std::string scheme);

  [[nodiscard]] FileAccount account() const;
  /// From `password` or the URL. Empty if there is none.
  [[nodiscard]] Secret resolve_password() const;
};

}  // namespace sluice::connectors
