#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process_group.h"
#include "support/temp_folder.h"

namespace sluice::test {

/// The port at the end of "HOST:PORT".
int port_in(const std::string& address);

/// A connection to a loopback port, or -1.
Descriptor connect_to(int port);

/// A file of the servers that scripts/test has unpacked, such as "usr/sbin/sshd".
std::string server_file(const std::string& name);

/// A server's program on a loopback port, with a folder of its own. Under root it runs as nobody.
class Daemon {
 public:
  Daemon();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] const TempFolder& folder() const { return folder_; }

  /// Runs a program that prepares the folder, as the server's user. Throws its output if it fails.
  void prepare(const std::vector<std::string>& words) const;

  /// Returns once the port is open. The program must stay in the foreground.
  void start(const std::vector<std::string>& words);

  /// Lets the server's user change what the test has put in the folder. Starting a program does this too.
  void hand_over() const;

 private:
  void launch(std::optional<ProcessGroup>& process, const std::vector<std::string>& words) const;

  TempFolder folder_;
  int port_;
  std::optional<ProcessGroup> process_;
};

}  // namespace sluice::test
