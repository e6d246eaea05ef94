#include "connectors/ldap/connection.h"

#include <fcntl.h>

#include <mutex>
#include <utility>

#include "base/error.h"
#include "connectors/ldap/wire.h"

namespace sluice::connectors::ldap {
namespace {

/// slapd drops a client that has more than 100 requests waiting.
constexpr size_t most_under_way = 64;

/// What libldap sets up once for the process is not thread-safe.
void initialise_libldap() {
  static std::once_flag once;
  std::call_once(once, [] {
    int version = 0;
    libldap().get_option(nullptr, LDAP_OPT_PROTOCOL_VERSION, &version);
    // A certificate must have the name in the URL, even if that is "localhost".
    libldap().memfree(std::exchange(*libldap().own_host_name, nullptr));
  });
}

void set_option(LDAP* session, int option, int value) {
  if (libldap().set_option(session, option, &value) != LDAP_OPT_SUCCESS) fail("libldap lacks the option {:#x}", option);
}

bool refuses_all(Code code) {
  return code == Code::busy || code == Code::unavailable || code == Code::needs_tls ||
         code == Code::needs_stronger_bind;
}

}  // namespace

Connection::Connection(const Server& server, const std::stop_token& stop) : label_(server.label) {
  within(label_, [&] {
    initialise_libldap();
    socket_ = std::make_unique<WatchedSocket>(server.url, server.timeout, stop);
    set_up(server);
    if (server.uses_tls) secure(server);
    if (!server.bind_dn.empty()) bind(server);
  });
}

void Connection::set_up(const Server& server) {
  // libldap closes the descriptor that it is given, while ours is still being watched.
  const int copy = fcntl(socket_->number(), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail_with_errno("copy", "a socket");
  LDAP* session = nullptr;
  if (const int code = libldap().init_fd(copy, LDAP_PROTO_TCP, server.url.origin().c_str(), &session)) {
    close(copy);
    fail_with(code);
  }
  session_.reset(session, [socket = socket_.get()](LDAP* ended) {
    socket->watch([&] { return libldap().unbind_ext(ended, nullptr, nullptr); });
  });
  // Each of these could otherwise come from ldap.conf, .ldaprc or the environment.
  set_option(session, LDAP_OPT_PROTOCOL_VERSION, LDAP_VERSION3);
  set_option(session, LDAP_OPT_DEREF, LDAP_DEREF_NEVER);
  set_option(session, LDAP_OPT_SIZELIMIT, LDAP_NO_LIMIT);
  set_option(session, LDAP_OPT_TIMELIMIT, LDAP_NO_LIMIT);
  const timeval never{.tv_sec = -1};
  for (const int option : {LDAP_OPT_TIMEOUT, LDAP_OPT_NETWORK_TIMEOUT}) libldap().set_option(session, option, &never);
  libldap().set_option(session, LDAP_OPT_REFERRALS, LDAP_OPT_OFF);
  set_option(session, LDAP_OPT_RESTART, 1);
}

void Connection::secure(const Server& server) {
  LDAP* session = session_.get();
  set_option(session, LDAP_OPT_X_TLS_REQUIRE_CERT, LDAP_OPT_X_TLS_HARD);
  set_option(session, LDAP_OPT_X_TLS_REQUIRE_SAN, LDAP_OPT_X_TLS_TRY);
  libldap().set_option(session, LDAP_OPT_X_TLS_CIPHER_SUITE, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1");
  libldap().set_option(session, LDAP_OPT_X_TLS_CACERTFILE, server.ca.c_str());
  // A context of its own has none of the process's authorities or certificates.
  const int for_client = 0;
  if (libldap().set_option(session, LDAP_OPT_X_TLS_NEWCTX, &for_client) != LDAP_OPT_SUCCESS)
    fail("cannot read the authorities' certificates in {}", server.ca);

  if (server.url.scheme == "ldap") {
    const Reply reply = ask([&](int& number) {
      return libldap().extended_operation(session, LDAP_EXOP_START_TLS, nullptr, nullptr, nullptr, &number);
    });
    if (!reply.succeeded()) fail("it offers no TLS, so nothing was sent. To StartTLS {}", reply.complaint);
  }
  if (socket_->watch([&] { return libldap().install_tls(session); }) == LDAP_SUCCESS) return;
  socket_->check();
  fail(
      "TLS failed: it does not speak TLS 1.2 or later, or its certificate is not for \"{}\", has expired, or is not "
      "signed by an authority in {}. `ca` names the authorities to trust",
      server.url.host, server.ca);
}

void Connection::bind(const Server& server) {
  std::string password = server.password.reveal();
  berval credentials{password.size(), password.data()};
  const Reply reply = ask([&](int& number) {
    return libldap().sasl_bind(session_.get(), server.bind_dn.c_str(), nullptr, &credentials, nullptr, nullptr,
                               &number);
  });
  if (!reply.succeeded()) fail("cannot bind as {}: {}", server.bind_dn, scrub(reply.complaint));
}

std::vector<Reply> Connection::exchange(std::span<const Request> requests) {
  return within(label_, [&] {
    std::vector<Reply> replies(requests.size());
    std::map<int, Reply*> awaited;
    for (size_t index = 0; index < requests.size(); ++index) {
      while (awaited.size() >= most_under_way) receive(awaited);
      awaited[send([&](int& number) { return send_request(session_.get(), requests[index], number); })] =
          &replies[index];
    }
    while (!awaited.empty()) receive(awaited);
    for (const Reply& reply : replies) {
      if (refuses_all(reply.code)) throw Error(reply.complaint);
    }
    return replies;
  });
}

int Connection::send(const Send& sending) {
  socket_->check();
  int number = 0;
  if (const int code = socket_->watch([&] { return sending(number); })) fail_with(code);
  return number;
}

void Connection::receive(std::map<int, Reply*>& awaited) {
  LDAPMessage* message = nullptr;
  const int kind =
      socket_->watch([&] { return libldap().result(session_.get(), LDAP_RES_ANY, LDAP_MSG_ONE, nullptr, &message); });
  const std::unique_ptr<LDAPMessage, int (*)(LDAPMessage*)> owner(message, libldap().msgfree);
  if (kind <= 0) fail_with(LDAP_SERVER_DOWN);
  const auto reply = awaited.find(libldap().msgid(message));
  // The only message that comes unasked is a notice of disconnection.
  if (reply == awaited.end()) fail_with(LDAP_SERVER_DOWN);
  if (read_message(session_.get(), message, *reply->second)) awaited.erase(reply);
}

Reply Connection::ask(const Send& sending) {
  Reply reply;
  std::map<int, Reply*> awaited{{send(sending), &reply}};
  while (!awaited.empty()) receive(awaited);
  return reply;
}

void Connection::fail_with(int code) const {
  socket_->check();
  if (code == LDAP_SERVER_DOWN) fail("the connection was lost");
  fail("cannot send a request: {}", libldap().err2string(code));
}

}  // namespace sluice::connectors::ldap
