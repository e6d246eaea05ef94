#include "ops/scaffold.h"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace sluice::ops {
namespace {

namespace fs = std::filesystem;

struct Starter {
  std::string_view path;
  std::string_view content;
};

constexpr std::array starters{
    Starter{"agents.toml", R"(# The systems that jobs read and write. Relative paths start at this folder.

[agents.feed]
type = "files"
root = "data"

[agents.directory]
type = "sqlite"
path = "directory.db"

# For MySQL instead, with the password kept out of git:
# type = "mysql"
# url = "${DIRECTORY_URL}"  # mysql://user:password@host:3306/database
)"},
    Starter{"people.toml", R"toml([jobs.people]
key = ["id"]

[jobs.people.extract]
agent = "feed"
path = "people.csv"

[[jobs.people.steps]]
type = "derive"
set = { login = "lower(first_name || '.' || last_name)" }

[[jobs.people.loads]]
agent = "directory"
table = "people"
create = true

# A run that would change more than this is held until you approve it or roll it back. These are the defaults.
[jobs.people.safeguard]
max_deletes = "10%"
max_changes = "25%"
)toml"},
    Starter{"data/people.csv", R"(id,first_name,last_name,department
001,Ava,Okafor,Science
002,Liam,García,Mathematics
003,Zoë,Nguyen,Music
004,Noah,Patel,Library
005,Mia,Rossi,Office
)"},
    Starter{".gitignore", "/directory.db*\n"},
};

}  // namespace

std::vector<std::string> scaffold(const std::string& folder) {
  if (fs::is_directory(folder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() != ".toml") continue;
      fail<UsageError>("{} has a config already. Name an empty folder with --config.", folder);
    }
  }
  std::vector<std::string> written;
  for (const Starter& starter : starters) {
    const fs::path path = fs::path(folder) / starter.path;
    if (fs::exists(path)) continue;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (error) fail("cannot create {}: {}", path.parent_path().string(), error.message());
    File(path, O_WRONLY | O_CREAT | O_EXCL).write(starter.content);
    written.push_back(path);
  }
  return written;
}

}  // namespace sluice::ops
