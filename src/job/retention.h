#pragma once

#include "config/settings.h"

namespace sluice::job {

/// The table `[retention]`.
struct Retention {
  Milliseconds change_sets = std::chrono::days(90);
  Milliseconds runs = std::chrono::days(365);
  int runs_per_job = 10'000;
  Milliseconds log = std::chrono::days(90);
  int log_lines_per_job = 1'000'000;
  Milliseconds requests = std::chrono::days(30);
  Milliseconds dead_tasks = std::chrono::days(3650);
  Milliseconds audit = std::chrono::days(3650);
  Milliseconds fleet = std::chrono::days(365);
  /// `retention` in `[zone]`.
  Milliseconds undelivered = std::chrono::days(3650);

  static void describe(config::Fields<Retention>& fields);
};

}  // namespace sluice::job
