#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <thread>

#include "support/program/project.h"

namespace sluice::test {

using namespace std::chrono_literals;

/// The job "people", which loads files into a table with no safeguard, so that only the proof can stop a cut one.
class WholeFiles : public ::testing::Test, public Project {
 protected:
  static constexpr const char* two = "id,name\n1,Ann\n2,Bo\n";
  static constexpr const char* cut = "id,name\n1,Ann\n";
  static constexpr const char* sha256_of_two = "11589d50cefd2722483cf82a65dd300d103167531144de525366051cd7dc77f5";

  static std::string job(const std::string& name, const std::string& extract,
                         const std::string& keys = "key = ['id']") {
    const std::string safeguard = keys.find("key") == std::string::npos ? "" : "safeguard.enabled = false\n";
    const std::string agent = extract.starts_with("agent") ? "" : "agent = 'files', ";
    return "[jobs." + name + "]\n" + keys + "\n" + safeguard + "extract = { " + agent + extract +
           " }\nloads = [{ agent = 'db', table = '" + name + "', create = true }]\n";
  }

  void extract(const std::string& keys) const { configure(job("people", keys)); }

  [[nodiscard]] std::string path_of(const std::string& name) const { return folder / ("config/data/" + name); }

  /// Writes a file that is dated `age` ago.
  void put(const std::string& name, const std::string& content, std::chrono::seconds age = {}) const {
    write(name, content);
    std::filesystem::last_write_time(path_of(name), std::filesystem::file_time_type::clock::now() - age);
  }

  /// The message of a run that should fail.
  std::string failure(const std::string& name = "people") {
    const Ended ended = run(name);
    return ended.exit == 1 ? ended.json("/error") : "(it did not fail)";
  }

  /// Starts a run, and returns once it has logged `text` or ended.
  pid_t start_until(const std::string& text, const std::string& name = "people") {
    const pid_t process = start("run " + name + " --json --log-level info");
    siginfo_t ended{};
    while (log_so_far(process).find(text) == std::string::npos && ended.si_pid == 0) {
      std::this_thread::sleep_for(5ms);
      waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    return process;
  }

  [[nodiscard]] std::string count(const std::string& table = "people") const {
    return db("SELECT count(*) FROM " + table).at(0).at(0).value_or("");
  }
};

}  // namespace sluice::test
