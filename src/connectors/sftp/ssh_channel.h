#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "connectors/remote/server_settings.h"
#include "connectors/remote/vigil.h"
#include "connectors/sftp/ssh_settings.h"

struct ssh_session_struct;
struct ssh_channel_struct;

namespace sluice::connectors {

/// The byte stream to a server's SFTP subsystem. Each wait lasts until `interrupt`.
class SshChannel {
 public:
  /// Verifies the host, and only then signs in. It reads nothing of ~/.ssh, and asks no ssh-agent.
  SshChannel(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil);

  void write(std::string_view bytes);
  /// Returns at least one byte.
  size_t read(std::span<char> buffer);

  /// Thread-safe.
  void interrupt() const;
  [[nodiscard]] bool is_open() const;

 private:
  struct HostKey {
    std::string type;
    std::string fingerprint;
    std::string base64;
  };

  void connect_verified(const FileAccount& account, const SshSettings& ssh, Vigil& vigil);
  HostKey connect(const FileAccount& account, const std::string& known_hosts, const char* key_types, Vigil& vigil);
  [[nodiscard]] HostKey host_key() const;
  [[noreturn]] void fail_to(std::string_view what) const;

  std::optional<Descriptor> socket_;
  std::shared_ptr<ssh_session_struct> session_;
  /// The session frees it.
  ssh_channel_struct* channel_ = nullptr;
};

}  // namespace sluice::connectors
