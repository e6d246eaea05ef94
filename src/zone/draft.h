#pragma once

#include <vector>

#include "store/blobs.h"
#include "zone/config.h"
#include "zone/pack.h"

namespace sluice::zone {

/// Messages of any number that are to be published in one transaction. Unless they are few, they wait in a blob that is
/// a draft of the lease, so they take no memory, and are cleared away like any draft if they are never published.
class Draft {
 public:
  /// The envelope's `publication` is set here. `lease` must outlive this, and `config` what `finish` gives.
  Draft(store::Lease& lease, const Config& config, Envelope envelope);

  void add(std::vector<Pack> packs);

  [[nodiscard]] uint64_t messages() const { return messages_; }

  /// What publishes them, in a transaction of the lease. It writes a short row for each pack.
  [[nodiscard]] store::Action finish();

 private:
  store::Lease& lease_;
  const Config& config_;
  Envelope envelope_;
  store::StoredBlobs blobs_;
  store::BlobId blob_;
  std::vector<Pack> packs_;
  /// How many of them are in the blob.
  uint32_t written_ = 0;
  size_t bytes_ = 0;
  uint64_t messages_ = 0;
};

}  // namespace sluice::zone
