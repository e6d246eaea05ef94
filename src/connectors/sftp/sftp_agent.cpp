#include "connectors/sftp/sftp_agent.h"

#include "connectors/files/files_agent.h"
#include "connectors/remote/remote_folder.h"
#include "connectors/sftp/sftp_session.h"

namespace sluice::connectors {
namespace {

std::shared_ptr<const Transport> read_sftp(config::Section& section) {
  const auto server = FileServerSettings::read(section, "sftp");
  return remote_folder(section, server, [server, ssh = SshSettings::read(section)](Vigil& vigil) {
    return sftp::open_session(server, ssh, vigil);
  });
}

}  // namespace

AgentType sftp_type() {
  return transport_type("sftp", "A folder of an SFTP server, with all that `files` can do.",
                        config::shape_of<FileServerSettings, SshSettings>(), read_sftp);
}

}  // namespace sluice::connectors
