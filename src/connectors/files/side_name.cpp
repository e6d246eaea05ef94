#include "connectors/files/side_name.h"

#include <utility>

#include "base/text.h"
#include "connectors/arguments.h"
#include "connectors/files/path_pattern.h"
#include "formats/format.h"

namespace sluice::connectors {
namespace {

constexpr const char* file_tag = "{{file}}";
constexpr const char* stem_tag = "{{stem}}";

std::string last_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

SideName::SideName(config::Text text, const Arguments& arguments)
    : text_(std::move(text)), values_(template_values(arguments)) {
  // These are filled in last, since a file's name must not be escaped as a parameter is.
  values_["file"] = file_tag;
  values_["stem"] = stem_tag;
}

void SideName::check() const {
  expr::Template(text_.written()).check_names(values_);
  if (PathPattern::has_wildcards(text_.written(), "*?"))
    fail(R"(this is the name of one file, not a pattern. To name it after each file, write "{{{{file}}}}.done".)");
  if (!text_.has_references()) static_cast<void>(of("any name.any"));
}

std::string SideName::form() const {
  const std::string form = expr::Template(text_.resolve()).render(values_, expr::Escape::path);
  return form.starts_with('.') && form.find('/') == std::string::npos ? file_tag + form : form;
}

std::string SideName::of(const std::string& path) const {
  const std::string name = last_name(path);
  std::string side = form();
  replace_all(side, stem_tag, name.substr(0, formats::extension_start(name)));
  replace_all(side, file_tag, name);
  side = side.find('/') == std::string::npos ? beside(path, side) : path_within_root(side);
  if (side == path) fail("a file cannot be its own `marker` or `checksum`");
  return side;
}

bool SideName::is_per_file() const { return !empty() && form().find("{{") != std::string::npos; }

bool SideName::could_give(const std::string& path) const {
  if (empty()) return false;
  std::string side = form();
  const bool has_folder = side.find('/') != std::string::npos;
  if (has_folder) side = path_within_root(side);
  const std::string subject = has_folder ? path : last_name(path);
  const size_t start = side.find("{{");
  if (start == std::string::npos) return subject == side;
  return subject.starts_with(side.substr(0, start)) && subject.ends_with(side.substr(side.rfind("}}") + 2));
}

std::string beside(const std::string& path, const std::string& name) {
  return path_within_root(path.substr(0, path.rfind('/') + 1) + name);
}

}  // namespace sluice::connectors
