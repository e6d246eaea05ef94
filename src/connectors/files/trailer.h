#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/bytes.h"
#include "record/source.h"

namespace sluice::connectors {

/// The form of a file's last line, which says how much came before it.
class Trailer {
 public:
  /// Throws unless `form` is text with wildcards, and at most one `{{count}}` or `{{lines}}`.
  explicit Trailer(const std::string& form);

  /// The number in `line`, if that has this form.
  [[nodiscard]] std::optional<uint64_t> number_in(std::string_view line) const;

  using Decode = std::function<std::unique_ptr<Source>(std::unique_ptr<formats::ByteReader>)>;

  /// Gives `decode` all of `content` but its trailer, as UTF-8. The source throws unless the number is right.
  [[nodiscard]] std::unique_ptr<Source> read(std::unique_ptr<formats::ByteReader> content, const std::string& encoding,
                                             const Decode& decode) const;

  [[nodiscard]] const std::string& form() const { return form_; }
  [[nodiscard]] bool counts_lines() const { return counts_lines_; }

 private:
  std::string form_;
  /// Patterns for the text on each side of the number.
  std::string before_;
  std::string after_;
  bool counts_lines_ = false;
};

}  // namespace sluice::connectors
