#pragma once

#include <string>

#include "base/secret.h"

namespace sluice::config {

/// A string setting that may hold `${NAME}` and `${file:PATH}`; `$${` stands for `${`. References are read at each
/// use, so that validation needs no secrets and a rotated one is picked up.
class Text {
 public:
  Text() = default;
  /// Throws if a reference is malformed. `origin` is where it was written, for messages.
  explicit Text(std::string written, std::string folder = ".", std::string origin = "");

  /// Throws an Error that names the variable or file that is missing.
  [[nodiscard]] std::string resolve() const;

  /// `resolve`, as a path: a relative one starts at the config folder.
  [[nodiscard]] std::string resolve_path() const;

  /// `path` from the config folder if it lies inside, so that the name is the same wherever the folder is checked out.
  [[nodiscard]] std::string portable(const std::string& path) const;

  [[nodiscard]] const std::string& written() const { return written_; }
  [[nodiscard]] bool empty() const { return written_.empty(); }
  [[nodiscard]] bool has_references() const { return written_.find("${") != std::string::npos; }

 private:
  std::string written_;
  std::string folder_;
  std::string origin_;
};

/// A Text whose value is never shown.
struct SecretText {
  Text text;

  [[nodiscard]] Secret resolve() const { return Secret(text.resolve()); }
};

}  // namespace sluice::config
