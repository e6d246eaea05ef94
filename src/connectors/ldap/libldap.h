#pragma once

#include <ldap.h>
#include <openldap.h>

namespace sluice::connectors::ldap {

/// The functions of OpenLDAP's client library, without their `ldap_`.
struct Libldap {
  decltype(&ldap_init_fd) init_fd;
  decltype(&ldap_unbind_ext) unbind_ext;
  decltype(&ldap_set_option) set_option;
  decltype(&ldap_get_option) get_option;
  decltype(&ldap_install_tls) install_tls;
  decltype(&ldap_extended_operation) extended_operation;
  decltype(&ldap_sasl_bind) sasl_bind;
  decltype(&ldap_search_ext) search_ext;
  decltype(&ldap_add_ext) add_ext;
  decltype(&ldap_modify_ext) modify_ext;
  decltype(&ldap_rename) rename;
  decltype(&ldap_delete_ext) delete_ext;
  decltype(&ldap_result) result;
  decltype(&ldap_msgid) msgid;
  decltype(&ldap_msgtype) msgtype;
  decltype(&ldap_msgfree) msgfree;
  decltype(&ldap_parse_result) parse_result;
  decltype(&ldap_parse_reference) parse_reference;
  decltype(&ldap_get_dn_ber) get_dn_ber;
  decltype(&ldap_get_attribute_ber) get_attribute_ber;
  decltype(&ldap_create_page_control) create_page_control;
  decltype(&ldap_create_assertion_control) create_assertion_control;
  decltype(&ldap_parse_pageresponse_control) parse_pageresponse_control;
  decltype(&ldap_control_find) control_find;
  decltype(&ldap_control_free) control_free;
  decltype(&ldap_controls_free) controls_free;
  decltype(&ldap_str2dn) str2dn;
  decltype(&ldap_dnfree) dnfree;
  decltype(&ldap_url_parse) url_parse;
  decltype(&ldap_free_urldesc) free_urldesc;
  decltype(&ldap_err2string) err2string;
  decltype(&ldap_memfree) memfree;
  decltype(&ldap_memvfree) memvfree;
  decltype(&ber_free) free_ber;
  /// The name that it expects in the certificate of "localhost", if not null.
  char** own_host_name;
};

/// Loads it on first use, or throws.
const Libldap& libldap();

}  // namespace sluice::connectors::ldap
