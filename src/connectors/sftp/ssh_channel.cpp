#include "connectors/sftp/ssh_channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "connectors/sftp/known_hosts.h"
#include "connectors/sftp/libssh.h"
#include "connectors/sftp/ssh_sign_in.h"
#include "net/dial.h"

namespace sluice::connectors {
namespace {

/// libssh's own, but with those first that processors have instructions for.
constexpr const char* ciphers =
    "aes128-gcm@openssh.com,aes256-gcm@openssh.com,aes128-ctr,aes192-ctr,aes256-ctr,chacha20-poly1305@openssh.com";
constexpr std::array key_families{"ssh-ed25519", "ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521",
                                  "rsa-sha2-512,rsa-sha2-256"};
constexpr const char* no_file = "/dev/null";

std::string take_text(char* text) {
  std::string copy = text == nullptr ? "" : text;
  libssh().string_free_char(text);
  return copy;
}

}  // namespace

SshChannel::SshChannel(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil) {
  const FileAccount account = server.account();
  connect_verified(account, ssh, vigil);
  const std::stop_callback cut(vigil.alarm(), [this] { interrupt(); });
  ssh_sign_in(session_.get(), account.user, server.resolve_password(), ssh);
  vigil.note_progress();
  channel_ = libssh().channel_new(session_.get());
  if (channel_ == nullptr || libssh().channel_open_session(channel_) != SSH_OK ||
      libssh().channel_request_subsystem(channel_, "sftp") != SSH_OK) {
    fail_to("start SFTP");
  }
}

void SshChannel::connect_verified(const FileAccount& account, const SshSettings& ssh, Vigil& vigil) {
  const std::vector<std::string> pins = ssh.pins();
  std::optional<KnownHosts> known;
  if (!ssh.known_hosts.empty()) within("`known_hosts`", [&] { known.emplace(ssh.known_hosts.resolve_path()); });
  const std::string known_hosts = known ? known->path() : no_file;
  const auto is_pinned = [&](const HostKey& key) {
    return std::ranges::any_of(pins, [&](const auto& pin) { return pin == key.fingerprint || pin == key.base64; });
  };
  const HostKey shown = connect(account, known_hosts, nullptr, vigil);
  if (is_pinned(shown)) return;
  if (known && known->revokes(shown.base64)) {
    fail("`known_hosts` has revoked the server's host key ({} {}). No credential was sent", shown.type,
         shown.fingerprint);
  }
  if (known && libssh().session_is_known_server(session_.get()) == SSH_KNOWN_HOSTS_OK) return;

  // A server has a key of each kind but shows one, and a fingerprint does not tell its kind.
  for (const std::string_view family : key_families) {
    if (pins.empty() || family.find(shown.type) != std::string_view::npos) continue;
    try {
      if (is_pinned(connect(account, known_hosts, family.data(), vigil))) return;
    } catch (const Error&) {
      vigil.check();
    }
  }
  const char* const fault = !pins.empty()             ? "does not match `host_key`, so it may be an impostor"
                            : ssh.known_hosts.empty() ? "is not pinned"
                                                      : "is not in `known_hosts`, so it may be an impostor";
  fail("the server's host key ({}) {}. No credential was sent. Once its owner confirms the key, set host_key = \"{}\"",
       shown.type, fault, shown.fingerprint);
}

SshChannel::HostKey SshChannel::connect(const FileAccount& account, const std::string& known_hosts,
                                        const char* key_types, Vigil& vigil) {
  session_.reset(libssh().create(), libssh().free);
  if (!session_) throw std::bad_alloc();
  const auto set = [&](ssh_options_e option, const void* value) {
    if (libssh().options_set(session_.get(), option, value) != SSH_OK) fail_to("set up SSH");
  };
  const bool no = false;
  // The vigil keeps the time.
  const long a_week = 7L * 24 * 3600;
  set(SSH_OPTIONS_PROCESS_CONFIG, &no);
  set(SSH_OPTIONS_SSH_DIR, no_file);
  set(SSH_OPTIONS_KNOWNHOSTS, known_hosts.c_str());
  set(SSH_OPTIONS_GLOBAL_KNOWNHOSTS, no_file);
  set(SSH_OPTIONS_HOST, account.url.host.c_str());
  set(SSH_OPTIONS_PORT, &account.url.port);
  set(SSH_OPTIONS_USER, account.user.c_str());
  set(SSH_OPTIONS_TIMEOUT, &a_week);
  set(SSH_OPTIONS_COMPRESSION, "no");
  set(SSH_OPTIONS_CIPHERS_C_S, ciphers);
  set(SSH_OPTIONS_CIPHERS_S_C, ciphers);
  if (key_types != nullptr) set(SSH_OPTIONS_HOSTKEYS, key_types);

  socket_.emplace(net::dial(account.url.host, account.url.port, std::chrono::seconds(5), [&] { vigil.check(); }));
  // libssh closes its copy whenever it likes, and `interrupt` must never meet a number that has been reused.
  const int copy = ::fcntl(socket_->number(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail_with_errno("copy", "a socket");
  set(SSH_OPTIONS_FD, &copy);
  const std::stop_callback cut(vigil.alarm(), [this] { interrupt(); });
  if (libssh().connect(session_.get()) != SSH_OK) fail_to("start SSH");
  vigil.note_progress();
  return host_key();
}

SshChannel::HostKey SshChannel::host_key() const {
  const Libssh& ssh = libssh();
  ssh_key key = nullptr;
  if (ssh.get_server_publickey(session_.get(), &key) != SSH_OK) fail_to("read the host key");
  const std::shared_ptr<ssh_key_struct> owner(key, ssh.key_free);
  unsigned char* hash = nullptr;
  size_t size = 0;
  if (ssh.get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) != SSH_OK) fail_to("read the host key");
  const std::string fingerprint = take_text(ssh.get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size));
  ssh.clean_pubkey_hash(&hash);
  char* base64 = nullptr;
  if (ssh.pki_export_pubkey_base64(key, &base64) != SSH_OK) fail_to("read the host key");
  return {ssh.key_type_to_char(ssh.key_type(key)), fingerprint, take_text(base64)};
}

void SshChannel::write(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  if (libssh().channel_write(channel_, bytes.data(), size) != size) fail_to("send, as the connection was lost");
}

size_t SshChannel::read(std::span<char> buffer) {
  const int size = libssh().channel_read(channel_, buffer.data(), static_cast<uint32_t>(buffer.size()), 0);
  if (size <= 0) fail_to("receive, as the connection was lost");
  return size;
}

void SshChannel::interrupt() const {
  if (socket_) ::shutdown(socket_->number(), SHUT_RDWR);
}

bool SshChannel::is_open() const {
  pollfd ended{.fd = socket_ ? socket_->number() : -1, .events = POLLRDHUP};
  return ::poll(&ended, 1, 0) == 0;
}

void SshChannel::fail_to(std::string_view what) const {
  const std::string cause = printable(libssh().get_error(session_.get()));
  fail("cannot {}{}{}", what, cause.empty() ? "" : ": ", cause);
}

}  // namespace sluice::connectors
