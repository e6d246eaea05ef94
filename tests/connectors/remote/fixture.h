#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "connectors/ftp/ftp_session.h"
#include "connectors/remote/remote_folder.h"
#include "connectors/sftp/sftp_session.h"
#include "net/listener.h"
#include "support/ftp/ftp_server.h"
#include "support/program/project.h"
#include "support/settings.h"
#include "support/sftp/sftp_server.h"

namespace sluice::test {

using Names = std::vector<std::string>;

template <class Server>
Server& shared_server() {
  static Server server;
  return server;
}

/// Connects as an agent with these keys does.
inline std::unique_ptr<connectors::FileSession> session_of(const std::string& keys, connectors::Vigil& vigil) {
  using namespace connectors;
  return read_settings(keys, ".", [&](config::Section& section) {
    const auto server = FileServerSettings::read(section, section.claim("type")->text);
    return server.scheme == "sftp" ? sftp::open_session(server, SshSettings::read(section), vigil)
                                   : ftp::open_session(server, config::read<ftp::Protection>(section), vigil);
  });
}

/// The transport of such an agent. It counts its `connections`.
inline std::shared_ptr<const connectors::Transport> transport_of(const std::string& keys, int* connections = nullptr) {
  using namespace connectors;
  return read_settings(keys, ".", [&](config::Section& section) {
    section.excuse(config::shape_of<SshSettings, ftp::Protection>());
    return remote_folder(section, FileServerSettings::read(section, section.claim("type")->text), [=](Vigil& vigil) {
      if (connections != nullptr) ++*connections;
      return session_of(keys, vigil);
    });
  });
}

inline std::string rest_of(formats::ByteReader& reader) {
  std::string all;
  std::string block(50'000, '\0');
  while (const size_t size = reader.read(block)) all.append(block, 0, size);
  return all;
}

inline std::unique_ptr<connectors::Upload> finished(const connectors::Transport& transport, const std::string& path,
                                                    std::string_view content, const std::string& model = "") {
  auto upload = transport.upload(path, model);
  upload->write(content);
  upload->finish();
  return upload;
}

inline Ended check_agent(const std::string& keys) {
  Project project;
  project.folder.write("config/sluice.toml", "[agents.vendor]\n" + keys);
  return project.sluice("check");
}

/// Its tests run over SFTP and over FTP.
class Remote : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (const std::string& name : server.list()) std::filesystem::remove_all(server.path(name));
  }

  void configure(const std::string& jobs) { project.configure("[agents.vendor]\n" + server.agent_keys() + jobs); }

  /// Writes a file that is dated `age` ago.
  void put(const std::string& name, const std::string& content, std::chrono::seconds age) const {
    server.put(name, content);
    std::filesystem::last_write_time(server.path(name), std::filesystem::file_time_type::clock::now() - age);
  }

  /// A server that accepts connections, and says nothing.
  [[nodiscard]] std::string silent_keys() const { return server.agent_keys(port_in(silent.address())); }

  ServedFolder& server =
      GetParam() == "sftp" ? static_cast<ServedFolder&>(shared_server<SftpServer>()) : shared_server<FtpServer>();
  int connections = 0;
  std::shared_ptr<const connectors::Transport> transport = transport_of(server.agent_keys(), &connections);
  Project project;
  net::Listener silent{"0"};
};

}  // namespace sluice::test
