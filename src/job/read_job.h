#pragma once

#include "config/section.h"
#include "job/catalog.h"

namespace sluice::job {

/// Reads one job's table, given the catalog's agents. The result is usable only if nothing was reported.
Job read_job(const std::string& name, config::Section& section, const Catalog& catalog);

}  // namespace sluice::job
