#include "base/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>

namespace sluice {
namespace {

std::string own_scope() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code error;
  const std::string pid_namespace = std::filesystem::read_symlink("/proc/self/ns/pid", error);
  return boot.empty() || error ? "" : boot + pid_namespace;
}

}  // namespace

const ProcessId& ProcessId::self() {
  static const ProcessId id = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return ProcessId{host.data(), own_scope(), getpid()};
  }();
  return id;
}

bool ProcessId::has_ended() const {
  // Virtual machines restored from one snapshot share a boot id, so the host must match too.
  const bool visible = !scope.empty() && scope == self().scope && host == self().host;
  return visible && kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
}

std::string ProcessId::text() const { return fmt::format("process {} on {}", pid, host); }

}  // namespace sluice
