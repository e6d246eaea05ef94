#pragma once

#include <string>

namespace sluice::job {

/// Throws unless `schedule` is a cron expression of five fields, or a name such as "@daily".
void check_cron(const std::string& schedule);

}  // namespace sluice::job
