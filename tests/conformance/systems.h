#pragma once

#include <functional>
#include <memory>
#include <string>

namespace sluice::test {

/// An empty place for records with the columns id and name, and how a config names it.
struct System {
  /// Keeps its server running.
  std::shared_ptr<void> server;
  /// 0 if it has no server.
  int port = 0;
  /// The text of `agent_keys` has it.
  std::string password;
  std::function<std::string(int port)> agent_keys;
  std::string extract_keys;
  std::string load_keys;
};

/// For the name of an agent type.
System start_system(const std::string& type);

}  // namespace sluice::test
