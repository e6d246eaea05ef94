#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "net/server_url.h"

namespace sluice::connectors::ldap {

enum class Tls { verify, off };

inline std::vector<std::string> choices_of(Tls /*unused*/) { return {"verify", "off"}; }

/// An `ldap` agent's settings, with their references read.
struct Server {
  /// The agent and its address, for messages.
  std::string label;
  net::ServerUrl url;
  bool uses_tls = true;
  std::string ca;
  /// Empty to stay anonymous.
  std::string bind_dn;
  Secret password;
  Milliseconds timeout{};
  int page_size = 0;
};

struct ServerSettings {
  std::string agent;
  config::Text url;
  config::Text bind_dn;
  config::SecretText password;
  std::optional<Tls> tls;
  config::Text ca;
  Milliseconds timeout = std::chrono::seconds(60);
  int page_size = 500;

  static void describe(config::Fields<ServerSettings>& fields);

  /// Takes the keys, and reports what is wrong with those that hold no reference.
  static ServerSettings read(config::Section& section);

  /// The URL, with its port.
  [[nodiscard]] net::ServerUrl address() const;
  [[nodiscard]] Server resolve() const;
};

}  // namespace sluice::connectors::ldap
