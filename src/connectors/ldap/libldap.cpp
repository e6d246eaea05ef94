#include "connectors/ldap/libldap.h"

#include "base/shared_library.h"

namespace sluice::connectors::ldap {
namespace {

Libldap load_libldap() {
  const SharedLibrary library("libldap-2.5.so.0", "libldap-2.5-0");
  const auto find = [&](const char* name) { return library.find(name); };
  return {.init_fd = find("ldap_init_fd"),
          .unbind_ext = find("ldap_unbind_ext"),
          .set_option = find("ldap_set_option"),
          .get_option = find("ldap_get_option"),
          .install_tls = find("ldap_install_tls"),
          .extended_operation = find("ldap_extended_operation"),
          .sasl_bind = find("ldap_sasl_bind"),
          .search_ext = find("ldap_search_ext"),
          .add_ext = find("ldap_add_ext"),
          .modify_ext = find("ldap_modify_ext"),
          .rename = find("ldap_rename"),
          .delete_ext = find("ldap_delete_ext"),
          .result = find("ldap_result"),
          .msgid = find("ldap_msgid"),
          .msgtype = find("ldap_msgtype"),
          .msgfree = find("ldap_msgfree"),
          .parse_result = find("ldap_parse_result"),
          .parse_reference = find("ldap_parse_reference"),
          .get_dn_ber = find("ldap_get_dn_ber"),
          .get_attribute_ber = find("ldap_get_attribute_ber"),
          .create_page_control = find("ldap_create_page_control"),
          .create_assertion_control = find("ldap_create_assertion_control"),
          .parse_pageresponse_control = find("ldap_parse_pageresponse_control"),
          .control_find = find("ldap_control_find"),
          .control_free = find("ldap_control_free"),
          .controls_free = find("ldap_controls_free"),
          .str2dn = find("ldap_str2dn"),
          .dnfree = find("ldap_dnfree"),
          .url_parse = find("ldap_url_parse"),
          .free_urldesc = find("ldap_free_urldesc"),
          .err2string = find("ldap_err2string"),
          .memfree = find("ldap_memfree"),
          .memvfree = find("ldap_memvfree"),
          .free_ber = find("ber_free"),
          .own_host_name = static_cast<char**>(find("ldap_int_hostname").address)};
}

}  // namespace

const Libldap& libldap() {
  static const Libldap functions = load_libldap();
  return functions;
}

}  // namespace sluice::connectors::ldap
