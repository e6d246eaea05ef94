#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/remote/file_session.h"
#include "connectors/remote/server_settings.h"

namespace sluice::connectors::ftp {

enum class Tls { verify, off };

inline std::vector<std::string> choices_of(Tls /*unused*/) { return {"verify", "off"}; }

struct Protection {
  Tls tls = Tls::verify;
  config::Text ca;

  static void describe(config::Fields<Protection>& fields) {
    fields.optional("tls", &Protection::tls,
                    R"("verify" requires TLS and a valid certificate, for commands and files alike. "off" sends the )"
                    "password and the files in plain text.");
    fields.optional("ca", &Protection::ca, "A PEM file of the authorities to trust, in place of the system's.");
  }
};

std::unique_ptr<FileSession> open_session(const FileServerSettings& server, const Protection& protection, Vigil& vigil);

}  // namespace sluice::connectors::ftp
