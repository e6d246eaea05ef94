#pragma once

#include <cstdint>
#include <functional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "store/lease.h"

namespace sluice::store {

/// A blob is an immutable, numbered run of parts. Ids are random; 0 stands for none.
using BlobId = int64_t;

/// Stored bytes are missing or are not what was written.
class Damaged : public Error {
 public:
  Damaged(BlobId blob, std::string_view how);
};

/// Where blobs are kept. Reading is thread-safe; one thread writes.
class Blobs {
 public:
  using Visit = std::function<void(uint32_t part, std::string_view bytes)>;

  virtual ~Blobs() = default;

  /// Passes `count` parts from `first` to `visit`, in order, each verified. Throws Damaged if any is not there.
  virtual void read(BlobId blob, uint32_t first, uint32_t count, const Visit& visit) const = 0;

  /// A part can be read once `flush` has returned.
  virtual void write(BlobId blob, uint32_t part, std::string_view bytes) = 0;
  virtual void flush() = 0;
};

void read_blob(Database& database, BlobId blob, uint32_t first, uint32_t count, const Blobs::Visit& visit);

/// Blobs in the store. What is written is a draft of the lease, until `hold_blobs` keeps it.
class StoredBlobs final : public Blobs {
 public:
  explicit StoredBlobs(Lease& lease) : lease_(lease) {}

  void read(BlobId blob, uint32_t first, uint32_t count, const Visit& visit) const override;
  void write(BlobId blob, uint32_t part, std::string_view bytes) override;
  void flush() override;

  /// Flushes and runs `action` in one transaction, so that blobs appear together with what points at them.
  void commit(const std::function<void(const Fenced&)>& action);

  /// Forgets the parts that wait for a flush, after a failure.
  void discard();

  /// Deletes the drafts of this lease, and of its earlier holders, that nothing else holds.
  void drop_drafts(const Fenced& transaction) const;

 private:
  struct Waiting {
    BlobId blob;
    uint32_t part;
    size_t size;
  };

  void insert_waiting(const Fenced& transaction) const;

  Lease& lease_;
  std::vector<Waiting> waiting_;
  Buffer sealed_;
  mutable std::shared_mutex readers_;
  unsigned flushes_ = 0;
};

std::vector<BlobId> held_blobs(sql::Connection& connection, const std::string& holder);
void hold_blob(const Fenced& transaction, const std::string& holder, BlobId blob);
/// Deletes the blob too, unless another holds it.
void release_blob(const Fenced& transaction, const std::string& holder, BlobId blob);

/// Makes `blobs` the ones that `holder` keeps.  It releases the rest.
void hold_blobs(const Fenced& transaction, const std::string& holder, std::span<const BlobId> blobs);

}  // namespace sluice::store
