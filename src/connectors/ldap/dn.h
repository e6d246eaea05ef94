#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice::connectors::ldap {

/// The form in which a directory compares names: whatever their letter case and their runs of spaces.
std::string fold_value(std::string_view value);

/// A distinguished name. Two are equal if they name the same entry.
class Dn {
 public:
  /// An attribute, folded, and its value.
  using Part = std::pair<std::string, std::string>;

  Dn() = default;
  /// Throws, without quoting `text`, if it is no DN.
  explicit Dn(std::string text);
  static std::optional<Dn> parse(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& folded() const { return folded_; }
  [[nodiscard]] std::string folded_parent() const;

  /// The text before and after its first comma.
  [[nodiscard]] std::string rdn() const;
  [[nodiscard]] std::string parent() const;

  /// What its RDN is made of.
  [[nodiscard]] const std::vector<Part>& naming() const { return naming_; }
  [[nodiscard]] bool is_named_by(std::string_view attribute) const;

  /// True of `base` itself too.
  [[nodiscard]] bool is_within(const Dn& base) const;

  bool operator==(const Dn& other) const { return folded_ == other.folded_; }

 private:
  std::string text_;
  std::string folded_;
  std::vector<Part> naming_;
};

/// What follows the first comma that is not escaped, or "".
std::string after_comma(std::string_view text);

}  // namespace sluice::connectors::ldap
