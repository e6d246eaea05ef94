#include "support/temp_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/random.h"

namespace sluice::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() : path_(fs::temp_directory_path() / ("sluice-test-" + random_suffix())) {
  fs::create_directory(path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TempFolder::write(std::string_view name, std::string_view content) const {
  fs::create_directories(fs::path(*this / name).parent_path());
  File(*this / name, O_WRONLY | O_CREAT | O_TRUNC).write(content);
}

std::string TempFolder::read(std::string_view name) const { return read_file(*this / name, SIZE_MAX); }

bool TempFolder::has(std::string_view name) const { return fs::exists(*this / name); }

std::vector<std::string> TempFolder::list(std::string_view name) const {
  std::vector<std::string> names;
  if (!has(name)) return names;
  for (const auto& entry : fs::directory_iterator(*this / name)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}  // namespace sluice::test
