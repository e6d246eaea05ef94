#include <algorithm>
#include <charconv>
#include <map>

#include "base/ascii.h"
#include "base/host.h"
#include "base/text.h"
#include "sql/connect.h"

// No message here quotes the URL: with one character out of place, any part of it may be the password.
namespace sluice::sql {
namespace {

constexpr size_t npos = std::string_view::npos;

[[noreturn]] void refuse(std::string_view fault) {
  fail<UsageError>(
      "the MySQL URL {}. Write mysql://user:password@host:3306/database, with / ? # % in a password as %2F %3F %23 %25",
      fault);
}

/// Removes from `text` its first `separator` and what follows, and returns what followed.
std::string_view cut_tail(std::string_view& text, char separator) {
  const size_t at = text.find(separator);
  const std::string_view tail = at == npos ? std::string_view() : text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

std::string decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const char* digits = text.data() + at + 1;
      if (at + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        refuse("has a % that two hexadecimal digits do not follow");
      }
      at += 2;
    }
    if (byte == 0) refuse("holds a NUL character");
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

void read_address(std::string_view address, MysqlUrl& url) {
  std::string_view port;
  if (address.starts_with('[')) {
    if (address.find(']') == npos) refuse("lacks the ] after its IPv6 address");
    std::string_view rest = cut_tail(address, ']');
    port = cut_tail(rest, ':');
    if (!rest.empty()) refuse("has text after its IPv6 address");
    address.remove_prefix(1);
  } else {
    port = cut_tail(address, ':');
  }
  url.host = ascii_lower(decode(address));
  if (url.host.find_first_of("/[], ") != npos) refuse("has a host that is not a name or an address");
  if (port.empty()) return;
  const auto number = parse_integer(port);
  if (!number || *number < 1 || *number > 65535) refuse("has a port that is not a number from 1 to 65535");
  url.port = static_cast<int>(*number);
}

std::map<std::string, std::string> read_options(std::string_view query) {
  const std::vector<std::string> known{"tls", "ca", "socket"};
  std::map<std::string, std::string> options;
  if (query.empty()) return options;
  for (const std::string& option : split(query, '&')) {
    std::string_view name = option;
    const std::string value = decode(cut_tail(name, '='));
    if (std::ranges::find(known, name) == known.end()) {
      fail<UsageError>("the MySQL URL has an unknown option; it takes tls, ca and socket.{}", suggest(name, known));
    }
    if (value.empty()) fail<UsageError>("the MySQL URL gives `{}` no value", name);
    if (!options.emplace(name, value).second) fail<UsageError>("the MySQL URL gives `{}` twice", name);
  }
  return options;
}

MysqlUrl::Tls choose_tls(const std::string& written, const MysqlUrl& url) {
  using enum MysqlUrl::Tls;
  if (written.empty()) return url.ca.empty() && (!url.socket.empty() || is_loopback(url.host)) ? off : verify;
  if (written == "verify") return verify;
  if (written != "off" && written != "required") fail<UsageError>("the MySQL URL's `tls` is off, required or verify");
  if (!url.ca.empty()) fail<UsageError>("the MySQL URL has a `ca`, which only tls=verify uses. Remove one of them");
  return written == "off" ? off : required;
}

}  // namespace

MysqlUrl MysqlUrl::parse(const Secret& url) {
  constexpr std::string_view scheme = "mysql://";
  std::string_view rest = trim(url.reveal());
  if (!rest.starts_with(scheme)) refuse("does not start with mysql://");
  rest.remove_prefix(scheme.size());
  if (rest.find('#') != npos) refuse("holds a #");
  const std::string_view query = cut_tail(rest, '?');
  const std::string_view path = cut_tail(rest, '/');
  const size_t at = rest.rfind('@');
  if (at == npos || at == 0) refuse("names no user before its host");
  if (path.find_first_of("/@") != npos) refuse("has a / or an @ in its database name");

  MysqlUrl parsed;
  parsed.port = 3306;
  std::string_view user = rest.substr(0, at);
  const Secret written_password{std::string(cut_tail(user, ':'))};
  parsed.password = Secret(decode(written_password.reveal()));
  parsed.user = decode(user);
  parsed.database = decode(path);
  read_address(rest.substr(at + 1), parsed);

  auto options = read_options(query);
  parsed.socket = options["socket"];
  parsed.ca = options["ca"];
  if (parsed.socket.empty() && parsed.host.empty()) refuse("names no host");
  if (!parsed.socket.empty() && !parsed.host.empty() && !is_loopback(parsed.host)) {
    refuse("names both a socket and another machine");
  }
  parsed.tls = choose_tls(options["tls"], parsed);
  return parsed;
}

std::string DatabaseUrl::place() const {
  if (!socket.empty()) return fmt::format("{}/{}", socket, database);
  if (is_loopback(host)) return fmt::format("localhost:{}/{}", port, database);
  return host.find(':') == npos ? fmt::format("{}:{}/{}", host, port, database)
                                : fmt::format("[{}]:{}/{}", host, port, database);
}

}  // namespace sluice::sql
