#pragma once

#include <string>
#include <vector>

#include "zone/change_json.h"
#include "zone/message.h"

namespace sluice::connectors {

/// Finds the columns of the messages that a run is about to extract. Both results are empty if they cannot be told.
class ColumnSurvey {
 public:
  /// `remembered` are those of the last run.
  explicit ColumnSurvey(std::vector<std::string> remembered);

  void add(const zone::Message& message);

  /// One that is remembered and that some record lacks is left out, which fails the run. As NULL it would wipe values.
  [[nodiscard]] std::vector<std::string> for_key() const;
  [[nodiscard]] std::vector<std::string> for_appending() const;

 private:
  std::vector<std::string> remembered_;
  zone::MessageParser parser_;
  int64_t publication_ = 0;
  std::vector<std::string> last_names_;
  Schema of_records_;
  Schema of_deletes_;
  Schema of_keys_;
  std::vector<std::string> vanished_;
};

}  // namespace sluice::connectors
