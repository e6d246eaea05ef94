#include "job/job.h"

#include <algorithm>

namespace sluice::job {

const Load* Job::find_load(std::string_view load) const {
  const auto found = std::ranges::find(loads, load, &Load::name);
  return found == loads.end() ? nullptr : &*found;
}

std::vector<const Load*> Job::enabled_loads() const {
  std::vector<const Load*> chosen;
  for (const Load& load : loads) {
    if (load.enabled) chosen.push_back(&load);
  }
  return chosen;
}

void Job::mark_sensitive(Schema& schema) const {
  for (const std::string& column : sensitive) {
    if (const auto index = schema.find(column)) schema[*index].sensitive = true;
  }
}

}  // namespace sluice::job
