#pragma once

#include <string>
#include <string_view>

namespace sluice {

/// What is shown in place of a secret or a sensitive value.
constexpr std::string_view hidden_text = "[hidden]";

/// Text that must not be shown. It cannot be formatted, and from its creation `scrub` removes it.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value);

  [[nodiscard]] const std::string& reveal() const { return value_; }

 private:
  std::string value_;
};

/// Hides every secret that this process has met. The last defence, for text that another system wrote.
std::string scrub(std::string text);

}  // namespace sluice
