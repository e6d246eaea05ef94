#include "connectors/files/transport.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors {

std::string path_within_root(const std::string& path) {
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  if (!normal.has_filename() || normal == "." || path.find('\0') != std::string::npos) {
    fail("the path {} does not name a file", quoted_value(path));
  }
  if (normal.is_absolute() || *normal.begin() == "..") {
    fail("the path {} must start at the agent's `root` and stay inside it. Set `root` to a folder that holds the file.",
         quoted_value(path));
  }
  return normal;
}

}  // namespace sluice::connectors
