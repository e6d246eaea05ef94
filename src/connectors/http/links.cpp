#include "connectors/http/links.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/ascii.h"
#include "base/secret.h"
#include "base/text.h"
#include "expr/escape.h"

namespace sluice::connectors::http {
namespace {

/// Removes from the front of `text` all that comes before one of `ends` outside quotes.
std::string_view take_unquoted(std::string_view& text, std::string_view ends) {
  size_t size = 0;
  for (bool in_quotes = false; size < text.size() && (in_quotes || ends.find(text[size]) == std::string_view::npos);
       ++size) {
    if (text[size] == '"') in_quotes = !in_quotes;
    if (text[size] == '\\' && in_quotes) ++size;
  }
  const std::string_view front = text.substr(0, size);
  text.remove_prefix(front.size());
  return front;
}

bool is_next_relation(std::string_view parameter) {
  std::string words = ascii_lower(trim(parameter));
  std::ranges::replace_if(words, [](char byte) { return byte == '"' || byte == '\'' || byte == '='; }, ' ');
  return words.starts_with("rel ") && (words + " ").find(" next ") != std::string::npos;
}

std::string_view field_name(std::string_view field) { return field.substr(0, field.find('=')); }

std::vector<std::string> query_fields(const net::ServerUrl& url) {
  std::vector<std::string> fields = split(url.query, '&');
  std::erase(fields, "");
  return fields;
}

std::string absolute_url(const std::string& link, const net::ServerUrl& base) {
  const size_t delimiter = link.find_first_of(":/?");
  if (delimiter != std::string::npos && link[delimiter] == ':') return link;
  if (link.starts_with("//")) return base.scheme + ":" + link;
  if (link.starts_with('/')) return base.origin() + link;
  if (link.starts_with('?')) return base.origin() + base.path + link;
  return base.origin() + (base.path.empty() ? "/" : base.path.substr(0, base.path.rfind('/') + 1)) + link;
}

net::ServerUrl resolve_link(std::string_view link, const net::ServerUrl& base) {
  std::string written(link);
  replace_all(written, " ", "%20");
  return net::ServerUrl::parse(absolute_url(written, base));
}

bool is_private_way(const net::ServerUrl& from, const net::ServerUrl& to) {
  return to.scheme == "https" || (to.scheme == "http" && from.is_loopback() && to.is_loopback());
}

std::string with_member(const std::string& body, const std::string& pointer, const nlohmann::ordered_json& value) {
  try {
    auto members = nlohmann::ordered_json::parse(body);
    members[nlohmann::ordered_json::json_pointer(pointer)] = value;
    return members.dump();
  } catch (const nlohmann::json::exception&) {
    fail("`paging` names {}, but the `body` is not JSON with room for that", pointer);
  }
}

}  // namespace

std::string next_link(const net::ClientReply& reply) {
  const std::string header = net::value_of(reply.headers, "link");
  std::string_view rest = header;
  while (!(rest = trim(rest)).empty()) {
    if (take(rest, ",")) continue;
    // Some servers leave out the angle brackets.
    const bool has_brackets = take(rest, "<");
    const size_t end = rest.find(has_brackets ? '>' : ';');
    if (end == std::string_view::npos) fail("the reply's `Link` header is malformed");
    const std::string_view target = trim(rest.substr(0, end));
    rest.remove_prefix(end);
    take_unquoted(rest, ";,");
    while (take(rest, ";")) {
      if (is_next_relation(take_unquoted(rest, ";,"))) return std::string(target);
    }
  }
  return {};
}

std::optional<net::ServerUrl> temporary_address(const net::ClientReply& reply) {
  const std::string location = net::value_of(reply.headers, "location");
  if (location.empty() || (reply.status != 302 && reply.status != 303 && reply.status != 307)) return std::nullopt;
  const net::ServerUrl from = net::ServerUrl::parse(reply.url);
  net::ServerUrl to = within("the redirect", [&] { return resolve_link(location, from); });
  if (to.origin() == from.origin() || !is_private_way(from, to)) return std::nullopt;
  return to;
}

std::string follow_link(std::string_view link, const std::string& base, const net::ServerUrl& home) {
  net::ServerUrl url =
      within("the link to the next page", [&] { return resolve_link(link, net::ServerUrl::parse(base)); });
  // A server behind a proxy often does not know that it is reached by https.
  if (home.scheme == "https" && url.scheme == "http" && url.host == home.host && url.port == home.port)
    url.scheme = home.scheme;
  const std::vector<std::string> own = query_fields(home);
  std::vector<std::string> fields = query_fields(url);
  if (url.origin() != home.origin()) {
    const bool has_secret = scrub(url.query) != url.query || std::ranges::find_first_of(fields, own) != fields.end();
    if (!has_secret && is_private_way(home, url)) return url.text();
    fail("the link to the next page leads to another host, port or scheme, {}, and is not followed, since it {}",
         url.origin(), has_secret ? "repeats a secret or the query of `url`" : "is not https");
  }
  for (const std::string& field : own) {
    if (!parameter_of(url.text(), field_name(field))) fields.push_back(field);
  }
  url.query = join(fields, "&");
  return url.text();
}

std::optional<std::string> parameter_of(const std::string& url, std::string_view name) {
  for (const std::string& field : query_fields(net::ServerUrl::parse(url))) {
    if (field_name(field) == name) return field.substr(std::min(field.size(), name.size() + 1));
  }
  return std::nullopt;
}

PageAddress PageAddress::with(const std::string& name, const std::string& value) const {
  if (name.starts_with('/')) return {url, with_member(body, name, value)};
  net::ServerUrl parsed = net::ServerUrl::parse(url);
  std::vector<std::string> fields = query_fields(parsed);
  std::erase_if(fields, [&](const std::string& field) { return field_name(field) == name; });
  append_escaped(fields.emplace_back(name).append("="), value, expr::Escape::url);
  parsed.query = join(fields, "&");
  return {parsed.text(), body};
}

PageAddress PageAddress::with(const std::string& name, int64_t value) const {
  return name.starts_with('/') ? PageAddress{url, with_member(body, name, value)} : with(name, std::to_string(value));
}

}  // namespace sluice::connectors::http
