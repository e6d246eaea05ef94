#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "sql/database_url.h"
#include "sql/postgres.h"

namespace sluice::sql {
namespace {

void choose_mode(PostgresUrl& url) {
  using enum DatabaseUrl::Tls;
  std::string& mode = url.options["sslmode"];
  if (mode.empty()) {
    mode = url.tls == verify ? "verify-full" : url.tls == required ? "require" : "disable";
    return;
  }
  const std::vector<std::string> modes{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"};
  if (std::ranges::find(modes, mode) == modes.end()) {
    fail<UsageError>("the PostgreSQL URL's `sslmode` is one of {}", join(modes));
  }
  if (!url.options["tls"].empty()) fail<UsageError>("the PostgreSQL URL has `tls` and `sslmode`. Remove one of them");
  url.tls = mode.starts_with("verify") ? verify : mode == "require" ? required : off;
  if (url.tls == off && !url.ca.empty()) {
    fail<UsageError>("the PostgreSQL URL has a `ca`, which its `sslmode` does not use. Remove one of them");
  }
}

/// The socket itself is named for its port, and people give its folder.
void complete_socket(PostgresUrl& url) {
  const std::string prefix = ".s.PGSQL.";
  if (!url.socket.starts_with('/') || url.socket.find(',') != std::string::npos) {
    fail<UsageError>("the PostgreSQL URL's socket is not one absolute path");
  }
  std::filesystem::path path = url.socket;
  if (const std::string file = path.filename(); file.starts_with(prefix)) {
    url.port = static_cast<int>(parse_integer(file.substr(prefix.size())).value_or(0));
    path = path.parent_path();
  }
  url.socket = path / (prefix + std::to_string(url.port));
}

}  // namespace

PostgresUrl PostgresUrl::parse(const Secret& url) {
  const UrlGrammar grammar{.product = "PostgreSQL",
                           .schemes = {"postgres://", "postgresql://"},
                           .port = 5432,
                           .options = {"port", "sslmode", "sslcert", "sslkey", "channel_binding", "connect_timeout",
                                       "application_name", "options", "target_session_attrs"},
                           .aliases = {{"host", "socket"}, {"sslrootcert", "ca"}}};
  PostgresUrl parsed;
  parsed.options = read_url(url, grammar, parsed);
  choose_mode(parsed);
  for (const char* own : {"tls", "ca", "socket", "port"}) parsed.options.erase(own);
  if (parsed.ca == "system") {
    parsed.ca.clear();
    parsed.options["sslmode"] = "verify-full";
  }
  if (!parsed.socket.empty()) complete_socket(parsed);
  if (parsed.database.empty()) parsed.database = parsed.user;
  if (parsed.options.contains("connect_timeout")) {
    const int64_t wait = parse_integer(parsed.options["connect_timeout"]).value_or(0);
    if (wait < 1 || wait > 3600) fail<UsageError>("the PostgreSQL URL's `connect_timeout` is from 1 to 3600 seconds");
  }
  return parsed;
}

void PostgresUrl::anchor(const std::string& folder) {
  if (!ca.empty()) ca = std::filesystem::path(folder) / ca;
  for (auto& [name, value] : options) {
    if (name == "sslcert" || name == "sslkey") value = std::filesystem::path(folder) / value;
  }
}

}  // namespace sluice::sql
