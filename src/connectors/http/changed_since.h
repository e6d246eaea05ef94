#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/agent.h"
#include "connectors/http/extract_settings.h"
#include "connectors/tables/cursor_mark.h"

namespace sluice::connectors::http {

/// The `cursor` of an extract: where a run goes on from, and how far it has got.
class ChangedSince {
 public:
  /// Throws if `overlap` is malformed.
  explicit ChangedSince(const ExtractSettings& settings);

  /// The checkpoint of `request`, unless it is from another column or `address`.
  [[nodiscard]] tables::CursorMark start(const ExtractRequest& request, const std::string& address) const;

  /// The value of `{{cursor}}`; "" to read everything.
  [[nodiscard]] std::string text(const tables::CursorMark& start) const;

  /// `source`, with the highest value that it gives as its checkpoint.
  [[nodiscard]] static std::unique_ptr<Source> track(std::unique_ptr<Source> source, tables::CursorMark start,
                                                     const RunInfo& run);

 private:
  std::string column_;
  std::optional<Milliseconds> time_;
  std::optional<int64_t> count_;
};

}  // namespace sluice::connectors::http
