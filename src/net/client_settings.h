#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "net/retry.h"
#include "net/server_url.h"

namespace sluice::net {

struct AuthSettings {
  enum class Type { none, bearer, basic, header, oauth2 };

  Type type = Type::none;
  config::SecretText token;
  config::Text username;
  config::SecretText password;
  std::string name;
  config::SecretText value;
  config::Text token_url;
  config::Text client_id;
  config::SecretText client_secret;
  config::Text scope;
  config::Map<config::Text> params;
  bool secret_in_body = false;
};

struct Rate {
  /// Between the starts of two requests; zero for no limit.
  std::chrono::nanoseconds interval{0};
};

/// How to call one server.
struct ClientSettings : RetryPolicy {
  config::Text url;
  config::Map<config::Text> headers;
  AuthSettings auth;
  config::Text ca;
  config::Text client_certificate;
  config::Text client_key;
  bool allow_plain_http = false;
  Milliseconds timeout = std::chrono::seconds(30);
  int concurrency = 4;
  Rate rate_limit;

  static void describe(config::Fields<ClientSettings>& fields);
  /// Also reports what is wrong between the keys.
  static ClientSettings read(config::Section& section);

  /// Reads the references in `url` or `auth.token_url`. Throws unless it is http or https, and fit for the credentials.
  [[nodiscard]] ServerUrl resolve(const config::Text& address) const;
  /// Throws if credentials may not be sent there.
  void check_is_private(const ServerUrl& address) const;
};

/// Has `scrub` hide a value that came from a reference, unless it is so short that it may be an ordinary word.
void hide_if_distinctive(std::string_view value);

}  // namespace sluice::net

template <>
struct sluice::config::Codec<sluice::net::AuthSettings> {
  static Shape shape();
  static net::AuthSettings decode(const Node& node, Context& context);
};

template <>
struct sluice::config::Codec<sluice::net::Rate> {
  static Shape shape();
  static net::Rate decode(const Node& node, Context& context);
};
