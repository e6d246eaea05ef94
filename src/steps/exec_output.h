#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/scratch_bytes.h"
#include "record/source.h"

namespace sluice::steps {

/// What an `exec` step's program writes: JSON Lines, which wait in a scratch file until it has succeeded.
class ProgramOutput {
 public:
  explicit ProgramOutput(const std::string& program) : name_("the output of " + program) {}

  /// The columns of a step that declares `names`. One that `input` has keeps its type. The others are sensitive if
  /// `knows_secrets`.
  static Schema declared_columns(const std::vector<std::string>& names, const Schema& input, bool knows_secrets);

  /// Throws if it is plainly not JSON Lines, or has grown out of all proportion to `bytes_sent`.
  void add(std::string_view bytes, uint64_t bytes_sent);

  /// The lines that are not blank.
  [[nodiscard]] uint64_t records() const { return records_; }

  /// Null if there are no records. Without `declared` columns it finds them, and one that `input` has keeps its type if
  /// all its values fit that. The source does not outlive this object.
  [[nodiscard]] std::unique_ptr<Source> read(const Schema& declared, const Schema& input, unsigned threads,
                                             const std::function<void()>& check) const;

 private:
  void check_strays() const;
  [[nodiscard]] std::unique_ptr<Source> parse(std::vector<std::string> columns) const;

  std::string name_;
  std::optional<formats::ScratchBytes> bytes_;
  uint64_t records_ = 0;
  /// The first record that is plainly no JSON object, or 0.
  uint64_t first_stray_ = 0;
  bool is_within_record_ = false;
};

}  // namespace sluice::steps
