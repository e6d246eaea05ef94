#pragma once

#include "connectors/ldap/libldap.h"
#include "connectors/ldap/messages.h"

/// Between our messages and libldap's.
namespace sluice::connectors::ldap {

/// Sends a request, and gives its `number`. Returns libldap's code.
int send_request(LDAP* session, const Request& request, int& number);

/// Adds a message to its reply, and returns whether that is now whole. Throws if it is malformed.
bool read_message(LDAP* session, LDAPMessage* message, Reply& reply);

}  // namespace sluice::connectors::ldap
