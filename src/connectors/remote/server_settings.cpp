#include "connectors/remote/server_settings.h"

#include <filesystem>
#include <utility>

#include "base/ascii.h"
#include "net/url_credentials.h"

namespace sluice::connectors {
namespace {

std::string written_url(const FileServerSettings& settings) {
  if (!settings.url.empty()) return settings.url.resolve();
  const std::string host = settings.host.resolve();
  if (host.find_first_of("/@?#") != std::string::npos) fail("`host` is only a name or an address. For more, use `url`");
  const bool is_v6 = host.find(':') != host.rfind(':') && !host.starts_with('[');
  return settings.scheme + "://" + (is_v6 ? "[" + host + "]" : host);
}

/// As other clients take it: from the top for SFTP, and from the login folder for FTP or after /~.
std::string folder_of(const net::ServerUrl& url) {
  std::string_view path = url.path;
  const bool is_from_home = take(path, "/~/") || path == "/~" || url.scheme != "sftp";
  if (path == "/~" || path == "/" || path.empty()) return {};
  take(path, "/");
  std::string folder = is_from_home ? "" : "/";
  for (const std::string& name : split(path, '/')) folder += net::decode_credential(name) + "/";
  return folder;
}

int usual_port(const std::string& scheme) {
  if (scheme == "ftps") return 990;
  return scheme == "ftp" ? 21 : 22;
}

bool has_control(const std::string& text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos;
}

}  // namespace

void FileServerSettings::describe(config::Fields<FileServerSettings>& fields) {
  using Self = FileServerSettings;
  fields.optional("url", &Self::url,
                  "The server, as sftp://user@host:22/folder, ftp://… or, for implicit TLS, ftps://…. All but the host "
                  "may be left out.");
  fields.optional("host", &Self::host, "In place of `url`: the server's name or address.");
  fields.optional("port", &Self::port, "By default 22 for sftp, 21 for ftp and 990 for ftps.").between(1, 65535);
  fields.optional("user", &Self::user, "Who to sign in as, unless the URL says.");
  fields.optional("password", &Self::password, "That user's password.");
  fields.optional("root", &Self::root,
                  "The server's folder that paths start at: absolute, or from the URL's folder or the login folder.");
  fields.optional("timeout", &Self::timeout, "The longest that the server may be silent.");
}

FileServerSettings FileServerSettings::read(config::Section& section, std::string scheme) {
  auto settings = config::read<FileServerSettings>(section);
  settings.scheme = std::move(scheme);
  if (settings.timeout.count() <= 0) section.report("timeout", "`timeout` must be more than 0.");
  if (settings.url.empty() == settings.host.empty()) {
    section.report("url", "name the server with either `url` or `host`.");
  } else if (!settings.url.has_references() && !settings.host.has_references()) {
    FileServerSettings offline = settings;
    if (offline.user.has_references()) offline.user = config::Text("user");
    if (offline.root.has_references()) offline.root = {};
    section.attempt(settings.url.empty() ? "host" : "url", [&] { static_cast<void>(offline.account()); });
  }
  return settings;
}

FileAccount FileServerSettings::account() const {
  std::string text = written_url(*this);
  const std::string credentials = net::take_credentials(text);
  FileAccount account{.url = net::ServerUrl::parse(text), .user = user.resolve()};
  net::ServerUrl& address = account.url;
  if (address.scheme != scheme && !(scheme == "ftp" && address.scheme == "ftps"))
    fail("the URL must start with {}", scheme == "ftp" ? "ftp:// or ftps://" : "sftp://");
  if (!address.query.empty()) fail("the URL takes no options. They are keys of the agent");
  if (address.port != 0 && port) fail("the address has a port, and so does `port`. Remove one of them");
  if (address.port == 0) address.port = port.value_or(usual_port(address.scheme));

  const size_t colon = credentials.find(':');
  if (!credentials.empty() && !user.empty()) fail("the URL names a user, and so does `user`. Remove one of them");
  if (colon != std::string::npos && !password.text.empty())
    fail("the URL has a password, and so does `password`. Remove one of them");
  if (!credentials.empty()) account.user = net::decode_credential(credentials.substr(0, colon));
  if (account.user.empty() && scheme == "sftp") fail("say who to sign in as, with `user` or in the URL");

  account.root = (std::filesystem::path(folder_of(address)) / root.resolve()).lexically_normal();
  if (account.root.size() > 1 && account.root.ends_with('/')) account.root.pop_back();
  if (account.root == "." || account.root == "~") account.root.clear();
  if (account.root.starts_with("~/")) account.root.erase(0, 2);
  if (has_control(account.user + account.root)) fail("`user` and `root` cannot hold a line break or a zero byte");
  address.path.clear();
  return account;
}

Secret FileServerSettings::resolve_password() const {
  std::string text = written_url(*this);
  const std::string credentials = net::take_credentials(text);
  const size_t colon = credentials.find(':');
  Secret secret =
      colon == std::string::npos ? password.resolve() : Secret(net::decode_credential(credentials.substr(colon + 1)));
  if (has_control(secret.reveal())) fail("the password holds a line break or a zero byte");
  return secret;
}

}  // namespace sluice::connectors
