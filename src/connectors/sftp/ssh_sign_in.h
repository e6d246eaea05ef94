#pragma once

#include <string>

#include "connectors/sftp/libssh.h"
#include "connectors/sftp/ssh_settings.h"

namespace sluice::connectors {

/// Offers the key and then the password, each as far as the server takes it. The host must have been verified.
void ssh_sign_in(ssh_session session, const std::string& user, const Secret& password, const SshSettings& settings);

}  // namespace sluice::connectors
