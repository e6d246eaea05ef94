#pragma once

#include <map>
#include <optional>
#include <shared_mutex>

#include "base/file.h"
#include "store/blobs.h"

namespace sluice::store {

/// Reads the store's blobs, but keeps new ones in a scratch file, for work that must leave the store as it is.
class ScratchBlobs final : public Blobs {
 public:
  explicit ScratchBlobs(Database& database) : database_(database) {}

  void read(BlobId blob, uint32_t first, uint32_t count, const Visit& visit) const override;
  void write(BlobId blob, uint32_t part, std::string_view bytes) override;
  void flush() override {}

 private:
  struct Extent {
    uint64_t offset;
    size_t size;
  };

  [[nodiscard]] std::optional<Extent> find(BlobId blob, uint32_t part) const;

  Database& database_;
  std::optional<File> file_;
  uint64_t size_ = 0;
  mutable std::shared_mutex mutex_;
  std::map<std::pair<BlobId, uint32_t>, Extent> extents_;
};

}  // namespace sluice::store
