#include "connectors/remote/download.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/error.h"

namespace sluice::connectors {

std::unique_ptr<formats::ByteReader> Downloads::read(std::shared_ptr<FileServer> server, const std::stop_token& stop,
                                                     std::string path, std::string name, const std::string& stamp) {
  const std::string version = stamp + '\n' + path;
  std::shared_ptr<formats::GrowingFile> download = take(version);
  const auto fetch = [server = std::move(server), path = std::move(path), name](formats::ByteWriter& copy,
                                                                                const std::stop_token& unwanted) {
    server->use(unwanted, [&](FileSession& session) {
      if (session.download(path, [&](std::string_view bytes) { copy.write(bytes); })) return;
      fail("{} changed while it was being read. Have it written under another name and then renamed, or run later.",
           name);
    });
  };
  if (!download) download = std::make_shared<formats::GrowingFile>(std::move(name), stop, fetch);
  download->wait_beyond(0);
  std::function<void()> when_whole;
  if (!stamp.empty()) when_whole = [self = shared_from_this(), version, download] { self->keep(version, download); };
  return std::make_unique<formats::GrowingFileReader>(download, std::move(when_whole));
}

std::shared_ptr<formats::GrowingFile> Downloads::take(const std::string& version) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(kept_, [&](const auto& kept) { return kept.first == version; });
  if (found == kept_.end()) return nullptr;
  std::shared_ptr<formats::GrowingFile> download = std::move(found->second);
  kept_.erase(found);
  return download;
}

void Downloads::keep(const std::string& version, std::shared_ptr<formats::GrowingFile> download) {
  // A file and its checksum.
  constexpr size_t most_kept = 2;
  const std::lock_guard lock(mutex_);
  kept_.emplace_back(version, std::move(download));
  if (kept_.size() > most_kept) kept_.pop_front();
}

}  // namespace sluice::connectors
