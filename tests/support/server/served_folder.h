#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/server/daemon.h"

namespace sluice::test {

/// A server of files, which a test reaches on this disk. Names start at the root of its agent.
class ServedFolder {
 public:
  virtual ~ServedFolder() = default;

  /// The keys of an agent for it, with `type`, at `port`.
  [[nodiscard]] virtual std::string agent_keys(int port) const = 0;
  [[nodiscard]] std::string agent_keys() const { return agent_keys(port()); }
  [[nodiscard]] int port() const { return daemon_.port(); }
  [[nodiscard]] static std::string password() { return "s3cret%Pa55@word"; }

  [[nodiscard]] std::string path(const std::string& name) const { return daemon_.folder() / ("root/" + name); }
  void put(const std::string& name, std::string_view content) const {
    daemon_.folder().write("root/" + name, content);
    daemon_.hand_over();
  }
  [[nodiscard]] std::string read(const std::string& name) const { return daemon_.folder().read("root/" + name); }
  [[nodiscard]] bool has(const std::string& name) const { return daemon_.folder().has("root/" + name); }
  [[nodiscard]] std::vector<std::string> list(const std::string& folder = "") const {
    return daemon_.folder().list("root/" + folder);
  }

  /// A file beside the root, such as a key.
  [[nodiscard]] std::string file(const std::string& name) const { return daemon_.folder() / name; }
  [[nodiscard]] std::string log() const { return daemon_.folder().read("log"); }

 protected:
  ServedFolder() { std::filesystem::create_directory(path("")); }

  [[nodiscard]] const Daemon& daemon() const { return daemon_; }
  void launch(const std::vector<std::string>& words) { daemon_.start(words); }

 private:
  Daemon daemon_;
};

}  // namespace sluice::test
