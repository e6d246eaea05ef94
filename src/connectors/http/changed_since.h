#pragma once

#include <memory>
#include <string>

#include "connectors/agent.h"
#include "connectors/http/extract_settings.h"
#include "connectors/tables/cursor_mark.h"

namespace sluice::connectors::http {

/// The `cursor` of an extract: where a run goes on from, and how far it has got.
class ChangedSince {
 public:
  explicit ChangedSince(const ExtractSettings& settings) : column_(settings.cursor), overlap_(settings.overlap) {}

  /// The checkpoint of `request`, unless it is from another column or `address`.
  [[nodiscard]] tables::CursorMark start(const ExtractRequest& request, const std::string& address) const;

  /// The value of `{{cursor}}`; "" to read everything.
  [[nodiscard]] std::string text(const tables::CursorMark& start) const;

  /// `source`, with the highest value that it gives as its checkpoint.
  [[nodiscard]] static std::unique_ptr<Source> track(std::unique_ptr<Source> source, tables::CursorMark start,
                                                     const RunInfo& run);

 private:
  std::string column_;
  tables::Overlap overlap_;
};

}  // namespace sluice::connectors::http
