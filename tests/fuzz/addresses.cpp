#include "net/addresses.h"

#include "connectors/ldap/dn.h"
#include "connectors/smtp/mail.h"
#include "expr/escape.h"
#include "fuzz/target.h"
#include "net/server_url.h"
#include "sql/postgres.h"

namespace sluice::fuzz {
namespace {

void read_server_url(const std::string& input) {
  const auto url = net::ServerUrl::parse(input);
  require(surely([&] { return net::ServerUrl::parse(url.text()); }).origin() == url.origin(), "a URL reads back");
}

const Listed server_urls("server_url", read_server_url, {"https://A.example:8443/a%20b?c=d#e", "http://[::1]/"});

void read_database_url(const std::string& input) {
  const Secret url(input);
  static_cast<void>(input.starts_with('m') ? sql::MysqlUrl::parse(url).place() : sql::PostgresUrl::parse(url).place());
}

const Listed database_urls("database_url", read_database_url,
                           {"mysql://u:p%2F@[::1]:3306/d?tls=verify&ca=a.pem",
                            "postgres://u@a.example/d?sslmode=require"});

void read_address_rule(const std::string& input) {
  const auto rule = net::AddressRule::parse(input);
  require(!rule.host.empty() || rule.covers(rule.start), "a range covers its start");
}

const Listed address_rules("address_rule", read_address_rule, {"10.0.0.0/8", "2001:db8::/32", "a.example"});

void read_dn(const std::string& input) {
  using connectors::ldap::Dn;
  std::string escaped = "cn=";
  expr::append_escaped(escaped, "x" + utf8(input), expr::Escape::dn);
  require(surely([&] { return Dn(escaped + ",dc=a"); }).parent() == "dc=a", "a value adds no part to a name");
  const Dn dn(input);
  require(dn.is_within(dn), "a name is within itself");
  if (const auto parent = Dn::parse(dn.parent()); parent && !dn.parent().empty()) {
    require(dn.is_within(*parent), "a name is within its parent");
  }
}

const Listed dns("dn", read_dn, {"CN=Lee\\, Jo\\20+uid=\\C3\\A9, ou=a,dc=b"});

void read_mailboxes(const std::string& input) {
  connectors::Mail mail{.from = {.address = "a@a.example"},
                        .to = connectors::split_mailboxes(utf8(input)),
                        .subject = input,
                        .text = input,
                        .id = "1"};
  std::erase_if(mail.to, [](const auto& mailbox) { return !connectors::is_mail_address(mailbox.address); });
  for (const std::string& line : split(mail.encode({}), '\n')) {
    require(line.size() < 1000 && !line.starts_with('.'), "a line of a mail is short, and starts with no dot");
  }
}

const Listed mailboxes("mailboxes", read_mailboxes, {R"(Zoë <z@a.example>, "Lee, Al" <al@a.example>, sam@a.example)"});

}  // namespace
}  // namespace sluice::fuzz
