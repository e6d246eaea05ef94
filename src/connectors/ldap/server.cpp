#include "connectors/ldap/server.h"

#include "base/error.h"

namespace sluice::connectors::ldap {

void ServerSettings::describe(config::Fields<ServerSettings>& fields) {
  fields.required("url", &ServerSettings::url,
                  "ldaps://host:636, or ldap://host:389, which changes to TLS with StartTLS.");
  fields.optional("bind_dn", &ServerSettings::bind_dn,
                  "Who to bind as: a DN or, on Active Directory, user@domain. Without it the agent is anonymous.");
  fields.optional("password", &ServerSettings::password, "The password of `bind_dn`. It may not be empty.");
  fields.optional("tls", &ServerSettings::tls,
                  R"("verify" requires TLS and a valid certificate, and is the default but for ldap:// on loopback )"
                  R"(with no `ca`. "off" sends all in plain text, passwords too.)");
  fields.optional("ca", &ServerSettings::ca, "A PEM file of the authorities to trust, in place of the system's.");
  fields.optional("timeout", &ServerSettings::timeout, "The longest wait for a connection or an answer.");
  fields.optional("page_size", &ServerSettings::page_size, "How many entries a search asks for at a time.")
      .between(1, 100'000);
}

ServerSettings ServerSettings::read(config::Section& section) {
  auto settings = config::read<ServerSettings>(section);
  settings.agent = section.table().key;
  if (!settings.url.empty() && !settings.url.has_references())
    section.attempt("url", [&] { static_cast<void>(settings.address()); });
  if (!settings.bind_dn.empty() && settings.password.text.empty())
    section.report("bind_dn", "`bind_dn` needs a `password`: with none, a directory takes the bind for anonymous.");
  if (settings.bind_dn.empty() && section.has("password")) section.report("password", "`password` needs a `bind_dn`.");
  if (settings.tls == Tls::off && !settings.ca.empty())
    section.report("ca", "`ca` is of no use with `tls = \"off\"`. Remove one of them.");
  if (settings.timeout.count() <= 0) section.report("timeout", "`timeout` must be more than 0.");
  return settings;
}

net::ServerUrl ServerSettings::address() const {
  net::ServerUrl parsed = net::ServerUrl::parse(url.resolve());
  if (parsed.scheme != "ldap" && parsed.scheme != "ldaps") fail("the URL must start with ldap:// or ldaps://");
  if (parsed.path.size() > 1 || !parsed.query.empty())
    fail("the URL names only the server. `base` and `filter` are keys of an extract or a load");
  if (parsed.scheme == "ldaps" && tls == Tls::off) fail("ldaps:// always uses TLS. Write ldap://, or remove `tls`");
  if (parsed.port == 0) parsed.port = parsed.scheme == "ldap" ? 389 : 636;
  return parsed;
}

Server ServerSettings::resolve() const {
  Server server{.url = address(),
                .ca = ca.empty() ? "/etc/ssl/certs/ca-certificates.crt" : ca.resolve_path(),
                .bind_dn = bind_dn.resolve(),
                .password = password.resolve(),
                .timeout = timeout,
                .page_size = page_size};
  server.label = fmt::format("agent \"{}\" at {}", agent, server.url.origin());
  server.uses_tls = tls ? tls == Tls::verify : server.url.scheme == "ldaps" || !ca.empty() || !server.url.is_loopback();
  if (!bind_dn.empty() && (server.bind_dn.empty() || server.password.reveal().empty())) {
    fail("{}: its `{}` is empty, which a directory would take for an anonymous bind", server.label,
         server.bind_dn.empty() ? "bind_dn" : "password");
  }
  return server;
}

}  // namespace sluice::connectors::ldap
