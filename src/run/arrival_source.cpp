#include "run/arrival_source.h"

#include <algorithm>

#include "run/flow.h"
#include "run/open_extract.h"
#include "run/redact.h"

namespace sluice::run {

Source& ArrivalSource::opened() const {
  if (source_) return *source_;
  if (!file_.fault.empty()) throw Error(file_.fault);

  source_ = hiding_values(job_.sensitive, [&] {
    return files_.decoder().open(files_.proof().read(files_.transport(), file_.entry.path, file_.record.origin),
                                 files_.pattern().name_of(file_.record.origin), expected_columns(job_, 0));
  });
  return *source_;
}

Piece ArrivalSource::next() {
  Piece piece = opened().next();
  if (!piece) {
    // The reader knows only that what it opened did not change, which need not be what was examined.
    if (!files_.is_at_rest(file_.entry)) fail("{} changed while it was being read", file_.entry.path);
    return {};
  }
  if (schema().is_bytes()) return piece;
  return [this, piece = std::move(piece)] {
    Batch batch = piece();
    if (batch.rows() == 0) return batch;
    {
      const std::lock_guard lock(mutex_);
      last_line_ = std::max(last_line_, batch.lines.back());
    }
    if (batch.lines.front() > skipped_) return batch;
    return keep_lines(batch, [&](uint32_t line) { return line > skipped_; });
  };
}

uint32_t ArrivalSource::last_line() const {
  const std::lock_guard lock(mutex_);
  return last_line_;
}

}  // namespace sluice::run
