#include "connectors/files/path_setting.h"

#include <utility>

#include "base/ascii.h"
#include "connectors/arguments.h"

namespace sluice::connectors {

PathSetting::PathSetting(config::Text text, const Arguments& arguments)
    : text_(std::move(text)), values_(template_values(arguments)) {}

void PathSetting::check_names() const { expr::Template(text_.written()).check_names(values_); }

std::string PathSetting::resolve_folder() const {
  std::string folder = expr::Template(text_.resolve()).render(values_, expr::Escape::path);
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return path_within_root(folder);
}

PathPattern PathSetting::resolve() const {
  const expr::Template pattern(text_.resolve());
  return PathPattern::filled([&](const auto& escape) { return pattern.render(values_, escape); });
}

std::string PathSetting::match_place(const Transport& transport, std::string_view place) const {
  std::string root = transport.place("x");
  root.pop_back();
  if (!take(place, root) || place.starts_with('/')) return {};
  return resolve().matches(std::string(place)) ? std::string(place) : "";
}

}  // namespace sluice::connectors
