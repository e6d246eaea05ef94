#include "ops/scaffold.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/file_name.h"

namespace sluice::ops {
namespace {

namespace fs = std::filesystem;

struct TemplateFile {
  /// The template's name, a slash, and the path in the config.
  std::string_view source;
  std::string_view content;

  [[nodiscard]] std::string_view template_name() const { return source.substr(0, source.find('/')); }
  [[nodiscard]] std::string_view path() const { return source.substr(source.find('/') + 1); }
  [[nodiscard]] bool is_toml() const { return source.ends_with(".toml"); }
};

constexpr std::array template_files{
#include "templates.inc"
};

void require_template(const std::string& name) {
  if (std::ranges::count(template_files, name, &TemplateFile::template_name) > 0) return;
  std::string choices;
  for (const TemplateSummary& known : list_templates())
    choices += fmt::format("\n  {:<17} {}", known.name, known.summary);
  fail<UsageError>("there is no template {}. These are:{}", quoted_value(name), choices);
}

void refuse_existing_config(const std::string& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (config::is_toml_name(entry.path().native()))
      fail<UsageError>("{} has a config already. To start another, name a new folder: `sluice init DIR`.", folder);
  }
}

void add_variables(std::string_view toml, std::vector<std::string>& variables) {
  for (const std::string& line : split(toml, '\n')) {
    for (size_t start = line.find("${"); start < line.find('#'); start = line.find("${", start + 2)) {
      const std::string name = line.substr(start + 2, line.find('}', start) - start - 2);
      if (!name.starts_with("file:") && std::ranges::count(variables, name) == 0) variables.push_back(name);
    }
  }
}

}  // namespace

std::vector<TemplateSummary> list_templates() {
  std::vector<TemplateSummary> all;
  for (const TemplateFile& file : template_files) {
    if (!file.is_toml() || (!all.empty() && all.back().name == file.template_name())) continue;
    const std::string_view first_comment = file.content.substr(0, file.content.find('\n')).substr(1);
    all.push_back({std::string(file.template_name()), std::string(trim(first_comment))});
  }
  return all;
}

Scaffold scaffold(const std::string& folder, const std::string& name) {
  require_template(name);
  refuse_existing_config(folder);
  Scaffold written;
  for (const TemplateFile& file : template_files) {
    const fs::path path = fs::path(folder) / file.path();
    if (file.template_name() != name || fs::exists(path)) continue;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) fail("cannot create {}: {}", path.parent_path().string(), error.message());
    File(path, O_WRONLY | O_CREAT | O_EXCL).write(file.content);
    written.files.push_back(path);
    if (file.is_toml()) add_variables(file.content, written.variables);
  }
  return written;
}

}  // namespace sluice::ops
