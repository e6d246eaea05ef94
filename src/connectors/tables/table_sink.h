#pragma once

#include <memory>

#include "connectors/agent.h"
#include "connectors/tables/settings.h"
#include "connectors/tables/table.h"

namespace sluice::connectors::tables {

/// A sink that writes records to `table` by their key, or appends them if they have none.
std::unique_ptr<Sink> open_sink(std::unique_ptr<Table> table, const LoadSettings& load, const LoadRequest& request);

}  // namespace sluice::connectors::tables
