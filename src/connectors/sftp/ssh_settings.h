#pragma once

#include <string>
#include <vector>

#include "config/settings.h"

namespace sluice::connectors {

/// One string, or an array of them.
struct HostKeys {
  std::vector<config::Text> written;
};

/// How an `sftp` agent and its server know each other.
struct SshSettings {
  config::SecretText private_key;
  config::SecretText passphrase;
  HostKeys host_key;
  config::Text known_hosts;

  static void describe(config::Fields<SshSettings>& fields);

  /// Takes the keys, and reports what is wrong with those that hold no reference.
  static SshSettings read(config::Section& section);

  /// Each as "SHA256:…" or as a public key's base64.
  [[nodiscard]] std::vector<std::string> pins() const;
  /// The text of the key; empty if there is none.
  [[nodiscard]] Secret resolve_private_key() const;
};

}  // namespace sluice::connectors
