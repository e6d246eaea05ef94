#include "connectors/smtp/mail_server.h"

#include "base/text.h"
#include "net/url_credentials.h"

// No message here quotes the URL: with one character out of place, any part of it may be the password.
namespace sluice::connectors {
namespace {

Mailbox sender(const std::string& text) {
  const std::vector<Mailbox> all = within("`from`", [&] { return split_mailboxes(text); });
  if (all.size() != 1 || !is_mail_address(all.front().address))
    fail("`from` must be one address, such as \"sluice@example.com\" or \"Sluice <sluice@example.com>\"");
  return all.front();
}

void check_protection(const SmtpSettings& settings) {
  std::string text = settings.url.resolve();
  const bool is_in_url = !net::take_credentials(text).empty();
  const net::ServerUrl url = settings.address();
  if (is_in_url && !settings.user.empty()) fail("the URL names a user, and so does `user`. Remove one of them");
  if (!is_in_url && settings.user.empty() && !settings.password.text.empty()) fail("`password` needs a `user`");
  if (settings.tls == MailTls::verify) return;
  if (url.scheme == "smtps") fail("smtps:// always uses TLS. Write smtp://, or remove `tls`");
  if ((is_in_url || !settings.user.empty()) && !url.is_loopback())
    fail("with `tls = \"off\"` the password would cross the network in plain text. Remove `tls`, or do not sign in");
}

}  // namespace

void SmtpSettings::describe(config::Fields<SmtpSettings>& fields) {
  fields.required("url", &SmtpSettings::url,
                  "smtp://host:587, which changes to TLS with STARTTLS, or smtps://host:465. It may have "
                  "user:password@ before the host.");
  fields.required("from", &SmtpSettings::from, R"(The sender: "sluice@example.com" or "Sluice <sluice@example.com>".)");
  fields.optional("user", &SmtpSettings::user, "Who to sign in as, unless the URL says.");
  fields.optional("password", &SmtpSettings::password, "That user's password.");
  fields.optional("tls", &SmtpSettings::tls,
                  R"("verify" requires TLS and a valid certificate. "off" sends in plain text, and allows a password )"
                  "only on loopback.");
  fields.optional("ca", &SmtpSettings::ca, "A PEM file of the authorities to trust, in place of the system's.");
  fields.optional("timeout", &SmtpSettings::timeout, "The longest that one mail may take.");
}

SmtpSettings SmtpSettings::read(config::Section& section) {
  auto settings = config::read<SmtpSettings>(section);
  const auto is_known = [](const config::Text& text) { return !text.empty() && !text.has_references(); };
  if (is_known(settings.url)) section.attempt("url", [&] { check_protection(settings); });
  if (is_known(settings.from)) section.attempt("from", [&] { sender(settings.from.resolve()); });
  if (settings.tls == MailTls::off && !settings.ca.empty())
    section.report("ca", "`ca` is of no use with `tls = \"off\"`. Remove one of them.");
  if (settings.timeout.count() <= 0) section.report("timeout", "`timeout` must be more than 0.");
  return settings;
}

net::ServerUrl SmtpSettings::address() const {
  std::string text = url.resolve();
  net::take_credentials(text);
  net::ServerUrl parsed = net::ServerUrl::parse(text);
  if (parsed.scheme != "smtp" && parsed.scheme != "smtps") fail("the URL must start with smtp:// or smtps://");
  if (!parsed.query.empty()) fail("the URL takes no options. `tls`, `ca` and `timeout` are keys of the agent");
  if (parsed.port == 0) parsed.port = parsed.scheme == "smtp" ? 25 : 465;
  return parsed;
}

MailServer SmtpSettings::resolve() const {
  check_protection(*this);
  MailServer server{.url = address(),
                    .user = user.resolve(),
                    .password = password.resolve(),
                    .from = sender(from.resolve()),
                    .tls = tls,
                    .ca = ca.empty() ? "" : ca.resolve_path(),
                    .timeout = timeout};
  std::string text = url.resolve();
  const std::string credentials = net::take_credentials(text);
  const size_t colon = credentials.find(':');
  if (!credentials.empty()) server.user = net::decode_credential(credentials.substr(0, colon));
  if (colon == std::string::npos) return server;
  if (!password.text.empty()) fail("the URL has a password, and so does `password`. Remove one of them");
  server.password = Secret(net::decode_credential(credentials.substr(colon + 1)));
  return server;
}

}  // namespace sluice::connectors
