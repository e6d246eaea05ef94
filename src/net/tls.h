#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

struct ssl_st;
struct ssl_ctx_st;

namespace sluice::net {

/// Paths of PEM files.
struct TlsFiles {
  /// With its chain.
  std::string certificate;
  std::string key;
  /// Optional. A client may then show a certificate, and its handshake fails unless one of these signed it.
  std::string client_ca;
};

using TlsSession = std::shared_ptr<ssl_st>;

/// The server's side of TLS 1.2 and later. Thread-safe.
class TlsContext {
 public:
  /// Throws if a file does not suit.
  explicit TlsContext(TlsFiles files);

  /// Reads the files again if they have changed, and keeps the old ones while the new do not suit.
  TlsSession new_session(int socket);

 private:
  const TlsFiles files_;
  std::mutex mutex_;
  std::vector<std::filesystem::file_time_type> stamps_;
  std::shared_ptr<ssl_ctx_st> context_;
};

std::string to_base64(std::string_view bytes);
/// Empty if `text` is not base64.
std::string from_base64(std::string_view text);

/// Its time tells nothing about where the two differ.
bool equal_in_constant_time(std::string_view left, std::string_view right);

}  // namespace sluice::net
