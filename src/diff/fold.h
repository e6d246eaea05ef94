#pragma once

#include "diff/baseline.h"

namespace sluice::diff {

/// Rewrites segments as one where dead rows or small segments have piled up, so that a diff costs the same after a
/// year as on the second day. Most calls do nothing. The segments' blobs must have been flushed.
void fold(store::Blobs& blobs, Baseline& baseline, const RowCodec& codec, unsigned threads);

}  // namespace sluice::diff
