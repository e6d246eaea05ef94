#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/source.h"

namespace sluice::test {

/// A cell that is absent is NULL.
using Row = std::vector<std::optional<std::string>>;
using Table = std::vector<Row>;

/// Text columns with these names.
Schema text_schema(const std::vector<std::string>& names);

/// Each value has the kind that its column's type implies. Lines count from 1.
Batch make_batch(const Schema& schema, const Table& rows);

Table rows_of(const Batch& batch);

/// Reads a source to its end.
Table drain(Source& source);

}  // namespace sluice::test
