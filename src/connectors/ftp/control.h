#pragma once

#include <exception>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "connectors/ftp/ftp_session.h"
#include "net/curl.h"

namespace sluice::connectors::ftp {

struct Reply {
  int code = 0;
  /// Its last line, with the code.
  std::string line;

  [[nodiscard]] bool is_done() const { return code / 100 == 2; }
  [[nodiscard]] std::string text() const { return line.size() > 4 ? line.substr(4) : ""; }
};

/// The commands and transfers of one FTP connection. libcurl may connect anew at any call, so none relies on an earlier
/// one, and paths are absolute.
class Control {
 public:
  /// Signs in.
  Control(const FileServerSettings& server, const Protection& protection, Vigil& vigil);

  void heed(Vigil& vigil) { vigil_ = &vigil; }

  /// `path` from the login folder. Throws if no command can carry it.
  [[nodiscard]] std::string absolute(const std::string& path) const;

  /// Returns the first reply that refuses, or else the last. Throws if the server only cannot answer just now.
  Reply command(const std::vector<std::string>& lines);

  /// Runs a listing command in `folder`. One with an option that the server refuses gives nothing.
  void list(const std::string& folder, const std::string& verb, const FileSession::Taker& take);
  void retrieve(const std::string& path, const FileSession::Taker& take);
  void store(const std::string& path, const std::function<size_t(std::span<char>)>& fill);

 private:
  void prepare(const std::string& path, const std::vector<std::string>& commands);
  CURLcode receive(const FileSession::Taker& take);
  CURLcode perform();
  void hear(std::string_view line);
  /// For libcurl's callbacks, which cannot throw. Returns false if `action` did.
  bool guarded(const std::function<void()>& action);
  [[noreturn]] void fail_to(const std::string& what, CURLcode code) const;

  std::string origin_;
  std::string home_;
  bool has_tls_1_3_ = false;
  Vigil* vigil_;
  Reply last_;
  std::exception_ptr failure_;
  net::Curl curl_;
};

}  // namespace sluice::connectors::ftp
