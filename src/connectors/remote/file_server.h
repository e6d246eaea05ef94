#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "connectors/remote/file_session.h"
#include "connectors/remote/server_settings.h"

namespace sluice::connectors {

/// One agent's server, and the connections to it that are kept for the next use. Thread-safe.
class FileServer {
 public:
  using Connect = std::function<std::unique_ptr<FileSession>(Vigil&)>;
  using Action = std::function<void(FileSession&)>;

  FileServer(std::string agent, FileServerSettings settings, Connect connect);

  [[nodiscard]] const FileServerSettings& settings() const { return settings_; }

  /// Lends `action` a session. Errors name the agent, and hold no secret.
  void use(const std::stop_token& stop, const Action& action) { use(stop, settings_.timeout, action); }
  /// For tidying up, even after a stop: it waits only briefly, and does not throw.
  void try_briefly(const Action& action) noexcept;

 private:
  struct Idle {
    std::unique_ptr<FileSession> session;
    std::chrono::steady_clock::time_point until;
  };

  void use(const std::stop_token& stop, Milliseconds timeout, const Action& action);
  std::unique_ptr<FileSession> take_idle();
  void keep(std::unique_ptr<FileSession> session);
  void close_unused(const std::stop_token& done);

  std::string agent_;
  FileServerSettings settings_;
  Connect connect_;
  std::mutex mutex_;
  std::condition_variable_any kept_;
  /// Oldest first.
  std::deque<Idle> idle_;
  std::jthread closer_;
};

}  // namespace sluice::connectors
