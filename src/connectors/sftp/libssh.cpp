#include "connectors/sftp/libssh.h"

#include "base/shared_library.h"

namespace sluice::connectors {

const Libssh& libssh() {
  static const Libssh functions = [] {
    const SharedLibrary library("libssh.so.4", "libssh-4");
    return Libssh{.create = library.find("ssh_new"),
                  .free = library.find("ssh_free"),
                  .options_set = library.find("ssh_options_set"),
                  .connect = library.find("ssh_connect"),
                  .get_error = library.find("ssh_get_error"),
                  .get_server_publickey = library.find("ssh_get_server_publickey"),
                  .get_publickey_hash = library.find("ssh_get_publickey_hash"),
                  .get_fingerprint_hash = library.find("ssh_get_fingerprint_hash"),
                  .clean_pubkey_hash = library.find("ssh_clean_pubkey_hash"),
                  .string_free_char = library.find("ssh_string_free_char"),
                  .key_free = library.find("ssh_key_free"),
                  .key_type = library.find("ssh_key_type"),
                  .key_type_to_char = library.find("ssh_key_type_to_char"),
                  .pki_export_pubkey_base64 = library.find("ssh_pki_export_pubkey_base64"),
                  .pki_import_privkey_base64 = library.find("ssh_pki_import_privkey_base64"),
                  .session_is_known_server = library.find("ssh_session_is_known_server"),
                  .userauth_none = library.find("ssh_userauth_none"),
                  .userauth_list = library.find("ssh_userauth_list"),
                  .userauth_publickey = library.find("ssh_userauth_publickey"),
                  .userauth_password = library.find("ssh_userauth_password"),
                  .userauth_kbdint = library.find("ssh_userauth_kbdint"),
                  .userauth_kbdint_getnprompts = library.find("ssh_userauth_kbdint_getnprompts"),
                  .userauth_kbdint_setanswer = library.find("ssh_userauth_kbdint_setanswer"),
                  .channel_new = library.find("ssh_channel_new"),
                  .channel_open_session = library.find("ssh_channel_open_session"),
                  .channel_request_subsystem = library.find("ssh_channel_request_subsystem"),
                  .channel_read = library.find("ssh_channel_read"),
                  .channel_write = library.find("ssh_channel_write")};
  }();
  return functions;
}

}  // namespace sluice::connectors
