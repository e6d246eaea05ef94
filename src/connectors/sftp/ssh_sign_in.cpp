#include "connectors/sftp/ssh_sign_in.h"

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors {
namespace {

std::shared_ptr<ssh_key_struct> import_key(const SshSettings& settings) {
  const Secret text = settings.resolve_private_key();
  if (text.reveal().empty()) return nullptr;
  const Secret passphrase = settings.passphrase.resolve();
  ssh_key key = nullptr;
  // With no passphrase at all, OpenSSL would ask the terminal for one.
  if (libssh().pki_import_privkey_base64(text.reveal().c_str(), passphrase.reveal().c_str(), nullptr, nullptr, &key) !=
      SSH_OK) {
    fail("cannot read `private_key`: its `passphrase` is wrong or missing, or it is not in OpenSSH or PEM form");
  }
  return {key, libssh().key_free};
}

/// Answers one question. A second, as for a one-time code or a new password, is not for this password.
int answer_prompt(ssh_session session, const Secret& password) {
  constexpr int most_rounds = 8;
  int questions = 0;
  for (int round = 0; round < most_rounds; ++round) {
    const int result = libssh().userauth_kbdint(session, nullptr, nullptr);
    if (result != SSH_AUTH_INFO) return result;
    const int asked = libssh().userauth_kbdint_getnprompts(session);
    questions += asked;
    if (questions > 1) break;
    if (asked == 1) libssh().userauth_kbdint_setanswer(session, 0, password.reveal().c_str());
  }
  return SSH_AUTH_DENIED;
}

std::string methods_text(unsigned methods) {
  std::vector<std::string> names;
  if ((methods & SSH_AUTH_METHOD_PUBLICKEY) != 0) names.emplace_back("a key");
  if ((methods & (SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE)) != 0) names.emplace_back("a password");
  return names.empty() ? "neither a key nor a password" : join(names, " or ");
}

}  // namespace

void ssh_sign_in(ssh_session session, const std::string& user, const Secret& password, const SshSettings& settings) {
  const Libssh& ssh = libssh();
  auto key = import_key(settings);
  const bool has_password = !password.reveal().empty();
  int result = ssh.userauth_none(session, nullptr);
  const auto methods = [&] { return static_cast<unsigned>(ssh.userauth_list(session, nullptr)); };
  const auto wants = [&](unsigned method) {
    return (result == SSH_AUTH_DENIED || result == SSH_AUTH_PARTIAL) && (methods() & method) != 0;
  };
  const auto offer_key = [&] {
    if (!key || !wants(SSH_AUTH_METHOD_PUBLICKEY)) return;
    result = ssh.userauth_publickey(session, nullptr, key.get());
    key.reset();
  };
  offer_key();
  if (has_password && wants(SSH_AUTH_METHOD_PASSWORD))
    result = ssh.userauth_password(session, nullptr, password.reveal().c_str());
  if (has_password && wants(SSH_AUTH_METHOD_INTERACTIVE)) result = answer_prompt(session, password);
  // A server that demands both may want the key second.
  offer_key();
  if (result == SSH_AUTH_SUCCESS) return;
  if (result == SSH_AUTH_ERROR) fail("cannot sign in as {}: {}", quoted_value(user), printable(ssh.get_error(session)));
  fail("cannot sign in as {}: authentication was refused. The server takes {}; check `private_key` and `password`",
       quoted_value(user), methods_text(methods()));
}

}  // namespace sluice::connectors
