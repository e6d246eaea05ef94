#pragma once

#include <memory>

#include "connectors/remote/file_session.h"
#include "connectors/remote/server_settings.h"
#include "connectors/sftp/ssh_settings.h"

namespace sluice::connectors::sftp {

std::unique_ptr<FileSession> open_session(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil);

}  // namespace sluice::connectors::sftp
