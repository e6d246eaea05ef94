#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/log.h"

namespace sluice::net {
namespace {

std::string take_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason == nullptr ? "it does not suit" : reason;
}

std::shared_ptr<SSL_CTX> load(const TlsFiles& files) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (context == nullptr) fail("cannot set up TLS: {}.", take_reason());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // With no resumption, every connection has its certificate checked.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  // OpenSSL would ask the terminal for the passphrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1)
    fail("cannot use the TLS certificate {}: {}. It must be a PEM file.", files.certificate, take_reason());
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    fail("cannot use the TLS key {}: {}. It must be the certificate's, in PEM, with no passphrase.", files.key,
         take_reason());
  }
  if (files.client_ca.empty()) return owner;
  if (SSL_CTX_load_verify_file(context, files.client_ca.c_str()) != 1)
    fail("cannot use the client CA {}: {}. It must be a PEM file.", files.client_ca, take_reason());
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  return owner;
}

std::vector<std::filesystem::file_time_type> stamps_of(const TlsFiles& files) {
  std::error_code missing;
  const auto stamp = [&](const std::string& path) { return std::filesystem::last_write_time(path, missing); };
  return {stamp(files.certificate), stamp(files.key), stamp(files.client_ca)};
}

std::array<unsigned char, SHA256_DIGEST_LENGTH> digest_of(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data()) == nullptr)
    fail("cannot compute SHA-256: {}.", take_reason());
  return digest;
}

}  // namespace

TlsContext::TlsContext(TlsFiles files) : files_(std::move(files)), stamps_(stamps_of(files_)), context_(load(files_)) {}

TlsSession TlsContext::new_session(int socket) {
  const std::lock_guard lock(mutex_);
  if (auto stamps = stamps_of(files_); stamps != stamps_) {
    stamps_ = std::move(stamps);
    try {
      context_ = load(files_);
    } catch (const Error& error) {
      log::write(log::Level::warning, fmt::format("keeping the old TLS files: {}", error.what()));
    }
  }
  TlsSession session(SSL_new(context_.get()), SSL_free);
  if (!session || SSL_set_fd(session.get(), socket) != 1) fail("cannot begin TLS: {}.", take_reason());
  SSL_set_accept_state(session.get());
  return session;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // OpenSSL counts the padding.
  const auto padding = static_cast<int>(text.size() - text.find_last_not_of('=') - 1);
  bytes.resize(std::max(size - padding, 0));
  return bytes;
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  return CRYPTO_memcmp(digest_of(left).data(), digest_of(right).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace sluice::net
