#include "job/job.h"

#include <algorithm>

namespace sluice::job {
namespace {

template <class End>
std::string place_if_known(const End& end) {
  try {
    return end.place();
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string Extract::known_place() const { return place_if_known(*origin); }

std::string Load::known_place() const { return place_if_known(*destination); }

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

}  // namespace sluice::job
