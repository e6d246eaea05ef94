#pragma once

#include <string>
#include <string_view>

#include "config/folder.h"

namespace sluice::test {

/// Passes `toml` to `read` as one table of a config in `folder`. Throws InvalidConfig if anything was reported.
template <class Read>
auto read_settings(std::string_view toml, const std::string& folder, const Read& read) {
  config::Context context{.folder = folder};
  const config::Node table = config::parse(toml, "test.toml", context.problems);
  config::Section section(table, context);
  auto result = read(section);
  section.finish();
  context.problems.throw_if_any();
  return result;
}

}  // namespace sluice::test
