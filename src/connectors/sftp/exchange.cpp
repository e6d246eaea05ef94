#include "connectors/sftp/exchange.h"

#include "base/error.h"
#include "base/limits.h"

namespace sluice::connectors::sftp {

Exchange::Exchange(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil)
    : channel_(server, ssh, vigil), vigil_(&vigil) {
  constexpr uint32_t version = 3;
  const std::stop_callback cut(vigil.alarm(), [this] { channel_.interrupt(); });
  send_packet(Kind::init, version, {});
  Reply greeting = receive();
  if (greeting.kind() != Kind::version || greeting.u32() != version) fail("the server does not speak SFTP version 3");
  while (greeting.has_more()) {
    extensions_.emplace(greeting.text());
    greeting.text();
  }
}

uint32_t Exchange::send(Kind kind, const Fields& fields) {
  send_packet(kind, ++last_id_, fields);
  pending_[last_id_];
  return last_id_;
}

Reply Exchange::await(uint32_t id) {
  for (std::optional<Reply>& wanted = pending_.at(id);;) {
    if (wanted) {
      Reply reply = std::move(*wanted);
      pending_.erase(id);
      return reply;
    }
    Reply reply = receive();
    const auto slot = pending_.find(reply.u32());
    if (slot == pending_.end() || slot->second) fail("the server replied to an SFTP request that was not made");
    slot->second = std::move(reply);
  }
}

void Exchange::send_packet(Kind kind, uint32_t id, const Fields& fields) {
  std::string packet = Fields().u32(static_cast<uint32_t>(fields.bytes().size() + 1 + sizeof id)).bytes();
  packet += static_cast<char>(kind);
  channel_.write(packet.append(Fields().u32(id).bytes()).append(fields.bytes()));
  vigil_->note_progress();
}

Reply Exchange::receive() {
  const size_t size = Reply::number_in(receive_bytes(4));
  if (size > 4 * limits::mebibyte) fail("the server sent something other than SFTP. Does a login script print text?");
  return Reply(receive_bytes(size));
}

std::string Exchange::receive_bytes(size_t size) {
  std::string bytes(size, '\0');
  for (std::span<char> rest = bytes; !rest.empty(); vigil_->note_progress()) rest = rest.subspan(channel_.read(rest));
  return bytes;
}

}  // namespace sluice::connectors::sftp
