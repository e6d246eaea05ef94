#include "net/client_settings.h"

#include "base/ascii.h"
#include "base/text.h"

namespace sluice::net {
namespace {

struct Typed : AuthSettings {
  std::string type_name;
};

struct Bearer : Typed {
  static void describe(config::Fields<Bearer>& fields) {
    fields.required<std::string>("type", &Bearer::type_name, "A fixed token.").one_of({"bearer"});
    fields.required<config::SecretText>("token", &Bearer::token, "What follows `Bearer` in `Authorization`.");
  }
};

struct Basic : Typed {
  static void describe(config::Fields<Basic>& fields) {
    fields.required<std::string>("type", &Basic::type_name, "A user name and password.").one_of({"basic"});
    fields.required<config::Text>("username", &Basic::username, "The user's name.");
    fields.optional<config::SecretText>("password", &Basic::password, "The user's password.");
  }
};

struct Header : Typed {
  static void describe(config::Fields<Header>& fields) {
    fields.required<std::string>("type", &Header::type_name, "A key in a header of its own.").one_of({"header"});
    fields.required<std::string>("name", &Header::name, "The header's name, such as `X-Api-Key`.");
    fields.required<config::SecretText>("value", &Header::value, "The header's value.");
  }
};

struct OAuth : Typed {
  static void describe(config::Fields<OAuth>& fields) {
    fields.required<std::string>("type", &OAuth::type_name, "OAuth 2 client credentials.").one_of({"oauth2"});
    fields.required<config::Text>("token_url", &OAuth::token_url, "Where tokens come from.");
    fields.required<config::Text>("client_id", &OAuth::client_id, "The client's id.");
    fields.required<config::SecretText>("client_secret", &OAuth::client_secret, "The client's secret.");
    fields.optional<config::Text>("scope", &OAuth::scope, "The scopes to ask for, with spaces between them.");
    fields.optional<config::Map<config::Text>>("params", &OAuth::params,
                                               "More fields for the token request, such as `audience`.");
    fields.optional<bool>("secret_in_body", &OAuth::secret_in_body,
                          "Send the id and secret as form fields, not in a Basic header.");
  }
};

bool has_credentials(const ClientSettings& settings) {
  return settings.auth.type != AuthSettings::Type::none ||
         std::ranges::any_of(settings.headers, [](const auto& header) {
           const std::string name = ascii_lower(header.first);
           return header.second.has_references() || name == "authorization" || name == "cookie";
         });
}

}  // namespace

void ClientSettings::describe(config::Fields<ClientSettings>& fields) {
  using Self = ClientSettings;
  fields.required("url", &Self::url, "The http or https address that each request's `path` is added to.");
  fields.optional("auth", &Self::auth, "How to sign in.");
  fields.optional("headers", &Self::headers, "Headers for every request.");
  fields.optional("ca", &Self::ca, "A PEM file of authorities to trust in place of the system's.");
  fields.optional("client_certificate", &Self::client_certificate,
                  "A PEM file with the certificate to show to a server that asks for one, and its chain.");
  fields.optional("client_key", &Self::client_key,
                  "A PEM file with that certificate's key and no passphrase, unless the same file holds it.");
  fields.optional("allow_plain_http", &Self::allow_plain_http,
                  "Allow credentials to go unencrypted to a host that is not this machine.");
  fields.optional("timeout", &Self::timeout,
                  "The longest that one attempt at a request may take, or each 64 KiB of a download.");
  fields
      .optional("concurrency", &Self::concurrency,
                "The most requests that a load has in progress. 1 keeps their order.")
      .between(1, 256);
  fields.optional("rate_limit", &Self::rate_limit,
                  R"(The most requests from one process: a number a second, or as in "600/m" and "10/5s".)");
  fields.optional<int>("attempts", &Self::attempts, "How often a request is tried on 408, 429, 5xx or no reply.")
      .between(1, 100);
  fields.optional<Milliseconds>("backoff", &Self::backoff, "The wait after a first failure. It doubles with each.");
  fields.optional<Milliseconds>("max_backoff", &Self::max_backoff, "The longest wait after a failure.");
  fields.optional<Milliseconds>("max_retry_after", &Self::max_retry_after,
                                "The run fails if a `Retry-After` header asks for a longer wait.");
}

ClientSettings ClientSettings::read(config::Section& section) {
  auto settings = config::read<ClientSettings>(section);
  const auto check_url = [&](std::string_view key, const config::Text& address) {
    if (!address.empty() && !address.has_references()) section.attempt(key, [&] { (void)settings.resolve(address); });
  };
  check_url("url", settings.url);
  check_url("auth", settings.auth.token_url);
  for (const auto& header : settings.headers) section.attempt("headers", [&] { check_header_name(header.first); });
  if (section.has("client_key") && !section.has("client_certificate"))
    section.report("client_key", "`client_key` needs a `client_certificate`");
  if (settings.timeout.count() == 0) section.report("timeout", "`timeout` must be longer than 0");
  if (section.has("max_backoff")) settings.backoff = std::min(settings.backoff, settings.max_backoff);
  return settings;
}

ServerUrl ClientSettings::resolve(const config::Text& address) const {
  ServerUrl parsed = ServerUrl::parse(address.resolve());
  if (parsed.scheme != "http" && parsed.scheme != "https") fail("the URL must start with https:// or http://");
  if (has_credentials(*this)) check_is_private(parsed);
  if (!address.has_references()) return parsed;
  // The path of a webhook is its password.
  constexpr size_t ordinary_path_size = 16;
  if (parsed.path.size() > ordinary_path_size) hide_if_distinctive(parsed.path);
  for (const std::string& field : split(parsed.query, '&')) hide_if_distinctive(field.substr(field.find('=') + 1));
  return parsed;
}

void ClientSettings::check_is_private(const ServerUrl& address) const {
  if (address.scheme == "https" || address.is_loopback() || allow_plain_http) return;
  fail("credentials would go unencrypted to {}. Use https, or set `allow_plain_http = true` on the agent.",
       address.origin());
}

void hide_if_distinctive(std::string_view value) {
  constexpr size_t distinctive_size = 8;
  if (value.size() >= distinctive_size) const Secret hidden{std::string(value)};
}

}  // namespace sluice::net

namespace sluice::config {

Shape Codec<net::AuthSettings>::shape() {
  return {.kind = Shape::Kind::either,
          .parts = {shape_of<net::Bearer>(), shape_of<net::Basic>(), shape_of<net::Header>(), shape_of<net::OAuth>()}};
}

net::AuthSettings Codec<net::AuthSettings>::decode(const Node& node, Context& context) {
  using Type = net::AuthSettings::Type;
  expect(node, Node::Kind::table);
  const std::vector<std::string> names{"bearer", "basic", "header", "oauth2"};
  if (node.find("type") == nullptr) fail("`type` is missing. It is one of: {}.", join(names));
  const auto type = static_cast<Type>(1 + choose(*node.find("type"), names));
  net::Typed auth;
  if (type == Type::bearer) auth = Codec<net::Bearer>::decode(node, context);
  if (type == Type::basic) auth = Codec<net::Basic>::decode(node, context);
  if (type == Type::header) auth = Codec<net::Header>::decode(node, context);
  if (type == Type::oauth2) auth = Codec<net::OAuth>::decode(node, context);
  if (!auth.name.empty()) net::check_header_name(auth.name);
  auth.type = type;
  return auth;
}

Shape Codec<net::Rate>::shape() {
  return {.kind = Shape::Kind::either, .parts = {Codec<int>::shape(), Codec<std::string>::shape()}};
}

net::Rate Codec<net::Rate>::decode(const Node& node, Context& /*context*/) {
  const size_t slash = node.text.find('/');
  const int64_t count = parse_integer(node.text.substr(0, slash)).value_or(0);
  const std::string unit = slash == std::string::npos ? "s" : node.text.substr(slash + 1);
  if (count < 1 || unit.empty())
    fail(R"(expected a number of requests a second, or a rate such as "600/m" or "10/5s".)");
  const Milliseconds period = parse_duration(is_digit(unit.front()) ? unit : "1" + unit);
  if (period.count() == 0 || period > std::chrono::days(1)) fail("its period must be from 1ms to 1d.");
  return {std::chrono::nanoseconds(period) / count};
}

}  // namespace sluice::config
