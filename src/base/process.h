#pragma once

#include <cstdint>
#include <string>

namespace sluice {

struct ProcessId {
  std::string host;
  /// The same for processes that can see each other's ids: one boot of a kernel, and one PID namespace.
  std::string scope;
  int64_t pid = 0;

  static const ProcessId& self();

  /// True only if it is certain. A process in another scope is never known to have ended.
  [[nodiscard]] bool has_ended() const;

  /// "process 4182 on web-1".
  [[nodiscard]] std::string text() const;
};

}  // namespace sluice
