#include "connectors/sftp/known_hosts.h"

#include <fmt/core.h>

#include <memory>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "formats/scratch_bytes.h"
#include "formats/text_reader.h"

namespace sluice::connectors {

KnownHosts::KnownHosts(const std::string& path) {
  constexpr size_t most_bytes = 16 * limits::mebibyte;
  auto bytes = std::make_unique<formats::ScratchBytes>(path);
  bytes->write(read_file(path, most_bytes));
  const size_t most_decoded = 2 * bytes->size();
  std::string text(formats::TextReader(std::move(bytes), "").peek(most_decoded));
  replace_all(text, "\t", " ");
  replace_all(text, "\r", "\n");
  for (const std::string& line : split(text, '\n')) {
    if (!trim(line).starts_with("@revoked ")) continue;
    const std::vector<std::string> words = split(line, ' ');
    revoked_.insert(words.begin(), words.end());
  }
  copy_.write(text);
}

std::string KnownHosts::path() const { return fmt::format("/proc/self/fd/{}", copy_.descriptor()); }

}  // namespace sluice::connectors
