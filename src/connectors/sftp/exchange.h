#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "connectors/sftp/packet.h"
#include "connectors/sftp/ssh_channel.h"

namespace sluice::connectors::sftp {

/// Requests and their replies, of which many may be under way at once.
class Exchange {
 public:
  Exchange(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil);

  void heed(Vigil& vigil) { vigil_ = &vigil; }
  [[nodiscard]] const SshChannel& channel() const { return channel_; }
  [[nodiscard]] bool offers(const std::string& extension) const { return extensions_.contains(extension); }

  /// Returns what to give to `await`, in any order.
  [[nodiscard]] uint32_t send(Kind kind, const Fields& fields);
  Reply await(uint32_t id);
  Reply ask(Kind kind, const Fields& fields) { return await(send(kind, fields)); }

 private:
  void send_packet(Kind kind, uint32_t id, const Fields& fields);
  Reply receive();
  std::string receive_bytes(size_t size);

  SshChannel channel_;
  Vigil* vigil_;
  std::set<std::string> extensions_;
  uint32_t last_id_ = 0;
  std::map<uint32_t, std::optional<Reply>> pending_;
};

}  // namespace sluice::connectors::sftp
