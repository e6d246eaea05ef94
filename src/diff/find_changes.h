#pragma once

#include <functional>
#include <string>

#include "diff/change_set.h"
#include "expr/context.h"

namespace sluice::diff {

/// The numbers, from `among`, of the changes that `select` picks. It is called on many threads at once.
Bitmap find_changes(const store::Blobs& blobs, const ChangeSet& changes, const Bitmap& among,
                    const std::function<Selection(const Changes&)>& select, unsigned threads);

/// The same, for those that meet an expr::ChangeCondition.
Bitmap find_changes(const store::Blobs& blobs, const ChangeSet& changes, const Bitmap& among, const std::string& where,
                    const expr::Context& context, unsigned threads);

}  // namespace sluice::diff
