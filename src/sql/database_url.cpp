#include "sql/database_url.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/ascii.h"
#include "base/host.h"
#include "base/text.h"

// No message here quotes the URL: with one character out of place, any part of it may be the password.
namespace sluice::sql {
namespace {

constexpr size_t npos = std::string_view::npos;

/// It completes "the URL …".
class MalformedUrl : public UsageError {
 public:
  using UsageError::UsageError;
};

[[noreturn]] void refuse(const std::string& fault) { throw MalformedUrl(fault); }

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

void read_port(std::string_view port, DatabaseUrl& url) {
  const auto number = parse_integer(port);
  if (!number || *number < 1 || *number > 65535) refuse("has a port that is not a number from 1 to 65535");
  url.port = static_cast<int>(*number);
}

void read_address(std::string_view address, DatabaseUrl& url) {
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
  const std::string host = decode(address);
  if (host.starts_with('/')) {
    url.socket = host;
  } else {
    url.host = ascii_lower(host);
  }
  if (url.host.find_first_of("/[], ") != npos) refuse("has a host that is not a name or an address");
  if (!port.empty()) read_port(port, url);
}

std::map<std::string, std::string> read_options(std::string_view query, const UrlGrammar& grammar) {
  std::vector<std::string> known{"tls", "ca", "socket"};
  known.insert(known.end(), grammar.options.begin(), grammar.options.end());
  std::map<std::string, std::string> options;
  if (query.empty()) return options;
  for (const std::string& option : split(query, '&')) {
    std::string_view name = option;
    const std::string value = decode(cut_tail(name, '='));
    if (const auto alias = grammar.aliases.find(std::string(name)); alias != grammar.aliases.end())
      name = alias->second;
    if (std::ranges::find(known, name) == known.end()) {
      fail<UsageError>("the {} URL has an unknown option; it takes {}.{}", grammar.product, join(known),
                       suggest(name, known));
    }
    if (value.empty()) fail<UsageError>("the {} URL gives `{}` no value", grammar.product, name);
    if (!options.emplace(name, value).second) fail<UsageError>("the {} URL gives `{}` twice", grammar.product, name);
  }
  return options;
}

DatabaseUrl::Tls choose_tls(const std::string& written, const DatabaseUrl& url, const std::string& product) {
  using enum DatabaseUrl::Tls;
  if (written.empty()) return url.ca.empty() && (!url.socket.empty() || is_loopback(url.host)) ? off : verify;
  if (written == "verify") return verify;
  if (written != "off" && written != "required") {
    fail<UsageError>("the {} URL's `tls` is off, required or verify", product);
  }
  if (!url.ca.empty())
    fail<UsageError>("the {} URL has a `ca`, which only tls=verify uses. Remove one of them", product);
  return written == "off" ? off : required;
}

std::map<std::string, std::string> read_parts(std::string_view rest, const UrlGrammar& grammar, DatabaseUrl& parsed) {
  if (std::ranges::none_of(grammar.schemes, [&](const std::string& scheme) { return take(rest, scheme); })) {
    refuse("does not start with " + join(grammar.schemes, " or "));
  }
  if (rest.find('#') != npos) refuse("holds a #");
  const std::string_view query = cut_tail(rest, '?');
  const std::string_view path = cut_tail(rest, '/');
  const size_t at = rest.rfind('@');
  if (at == npos || at == 0 || rest.starts_with(':')) refuse("names no user before its host");
  if (path.find_first_of("/@") != npos) refuse("has a / or an @ in its database name");

  std::string_view user = rest.substr(0, at);
  const Secret written_password{std::string(cut_tail(user, ':'))};
  parsed.password = Secret(decode(written_password.reveal()));
  parsed.user = decode(user);
  parsed.database = decode(path);
  parsed.port = grammar.port;
  read_address(rest.substr(at + 1), parsed);

  auto options = read_options(query, grammar);
  if (options.contains("port")) read_port(options["port"], parsed);
  if (options.contains("socket")) parsed.socket = options["socket"];
  parsed.ca = options["ca"];
  if (parsed.socket.empty() && parsed.host.empty()) refuse("names no host");
  if (!parsed.socket.empty() && !parsed.host.empty() && !is_loopback(parsed.host)) {
    refuse("names both a socket and another machine");
  }
  parsed.tls = choose_tls(options["tls"], parsed, grammar.product);
  return options;
}

}  // namespace

std::map<std::string, std::string> read_url(const Secret& url, const UrlGrammar& grammar, DatabaseUrl& parsed) {
  try {
    return read_parts(trim(url.reveal()), grammar, parsed);
  } catch (const MalformedUrl& fault) {
    fail<UsageError>(
        "the {} URL {}. Write {}user:password@host:{}/database, with / ? # % in a password as %2F %3F %23 %25",
        grammar.product, fault.what(), grammar.schemes.front(), grammar.port);
  }
}

MysqlUrl MysqlUrl::parse(const Secret& url) {
  MysqlUrl parsed;
  read_url(url, {.product = "MySQL", .schemes = {"mysql://"}, .port = 3306}, parsed);
  return parsed;
}

std::string DatabaseUrl::place() const {
  if (!socket.empty()) return fmt::format("{}/{}", socket, database);
  if (is_loopback(host)) return fmt::format("localhost:{}/{}", port, database);
  return host.find(':') == npos ? fmt::format("{}:{}/{}", host, port, database)
                                : fmt::format("[{}]:{}/{}", host, port, database);
}

}  // namespace sluice::sql
