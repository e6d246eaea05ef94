#pragma once

#include <libssh/libssh.h>

namespace sluice::connectors {

/// The functions of libssh that this folder uses.
struct Libssh {
  decltype(&ssh_new) create;
  decltype(&ssh_free) free;
  decltype(&ssh_options_set) options_set;
  decltype(&ssh_connect) connect;
  decltype(&ssh_get_error) get_error;
  decltype(&ssh_get_server_publickey) get_server_publickey;
  decltype(&ssh_get_publickey_hash) get_publickey_hash;
  decltype(&ssh_get_fingerprint_hash) get_fingerprint_hash;
  decltype(&ssh_clean_pubkey_hash) clean_pubkey_hash;
  decltype(&ssh_string_free_char) string_free_char;
  decltype(&ssh_key_free) key_free;
  decltype(&ssh_key_type) key_type;
  decltype(&ssh_key_type_to_char) key_type_to_char;
  decltype(&ssh_pki_export_pubkey_base64) pki_export_pubkey_base64;
  decltype(&ssh_pki_import_privkey_base64) pki_import_privkey_base64;
  decltype(&ssh_session_is_known_server) session_is_known_server;
  decltype(&ssh_userauth_none) userauth_none;
  decltype(&ssh_userauth_list) userauth_list;
  decltype(&ssh_userauth_publickey) userauth_publickey;
  decltype(&ssh_userauth_password) userauth_password;
  decltype(&ssh_userauth_kbdint) userauth_kbdint;
  decltype(&ssh_userauth_kbdint_getnprompts) userauth_kbdint_getnprompts;
  decltype(&ssh_userauth_kbdint_setanswer) userauth_kbdint_setanswer;
  decltype(&ssh_channel_new) channel_new;
  decltype(&ssh_channel_open_session) channel_open_session;
  decltype(&ssh_channel_request_subsystem) channel_request_subsystem;
  decltype(&ssh_channel_read) channel_read;
  decltype(&ssh_channel_write) channel_write;
};

/// The first call loads the library. Throws if it is not installed. Thread-safe.
const Libssh& libssh();

}  // namespace sluice::connectors
