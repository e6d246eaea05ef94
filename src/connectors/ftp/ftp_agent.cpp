#include "connectors/ftp/ftp_agent.h"

#include "connectors/files/files_agent.h"
#include "connectors/ftp/ftp_session.h"
#include "connectors/remote/remote_folder.h"

namespace sluice::connectors {
namespace {

std::shared_ptr<const Transport> read_ftp(config::Section& section) {
  const auto server = FileServerSettings::read(section, "ftp");
  const auto protection = config::read<ftp::Protection>(section);
  if (protection.tls == ftp::Tls::off && !protection.ca.empty())
    section.report("ca", "`ca` is of no use with `tls = \"off\"`. Remove one of them.");
  if (protection.tls == ftp::Tls::off && server.url.written().starts_with("ftps:"))
    section.report("tls", "ftps:// always uses TLS. Write ftp://, or remove `tls`.");
  return remote_folder(section, server,
                       [server, protection](Vigil& vigil) { return ftp::open_session(server, protection, vigil); });
}

}  // namespace

AgentType ftp_type() {
  return transport_type("ftp", "A folder of an FTP server, over TLS, with all that `files` can do.",
                        config::shape_of<FileServerSettings, ftp::Protection>(), read_ftp);
}

}  // namespace sluice::connectors
