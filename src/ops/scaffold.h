#pragma once

#include <string>
#include <vector>

namespace sluice::ops {

/// The template that needs no server. Its one job has the same name.
constexpr const char* default_template = "people";

struct TemplateSummary {
  std::string name;
  std::string summary;
};

std::vector<TemplateSummary> list_templates();

struct Scaffold {
  std::vector<std::string> files;
  /// The environment variables that they refer to.
  std::vector<std::string> variables;
};

/// Writes a template's config into `folder`. It refuses to touch an existing config.
Scaffold scaffold(const std::string& folder, const std::string& name);

}  // namespace sluice::ops
