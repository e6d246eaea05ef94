#include "store/blobs.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/limits.h"
#include "store/holders.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

constexpr uint32_t format_version = 1;
constexpr size_t piece_bytes = limits::mebibyte;
constexpr size_t transaction_bytes = 4 * limits::mebibyte;

/// Stands before each part's bytes, little-endian.
struct Seal {
  uint32_t version;
  uint32_t size;
  uint64_t checksum;
};

/// It covers the part's address too, so one part cannot pass for another.
uint64_t checksum(BlobId blob, uint32_t part, std::string_view bytes) {
  return hash64(bytes) + static_cast<uint64_t>(blob) + part;
}

/// Puts a part together from its pieces, and verifies it.
class Assembler {
 public:
  Assembler(BlobId blob, uint32_t first, const Blobs::Visit& visit) : blob_(blob), part_(first), visit_(visit) {}

  void add(int64_t part, std::string_view piece) {
    if (part != part_) fail_missing();
    // Most parts are one piece, which needs no copy.
    if (!partial_.empty()) piece = partial_.append(piece);
    if (piece.size() < sizeof(Seal)) throw Damaged(blob_, fmt::format("part {} is cut short", part_));
    const auto seal = plain_at<Seal>(piece.data());
    if (seal.version != format_version) {
      throw Damaged(
          blob_, fmt::format("part {} has format {}, and this release reads {}", part_, seal.version, format_version));
    }
    const std::string_view bytes = piece.substr(sizeof seal);
    if (bytes.size() < seal.size) {
      if (partial_.empty()) partial_ = piece;
      return;
    }
    if (bytes.size() != seal.size || checksum(blob_, part_, bytes) != seal.checksum) {
      throw Damaged(blob_, fmt::format("part {} fails its checksum", part_));
    }
    visit_(part_++, bytes);
    partial_.clear();
  }

  void finish(uint32_t end) const {
    if (part_ != end) fail_missing();
  }

 private:
  [[noreturn]] void fail_missing() const {
    throw Damaged(blob_, fmt::format("part {} is missing or cut short", part_));
  }

  BlobId blob_;
  uint32_t part_;
  const Blobs::Visit& visit_;
  std::string partial_;
};

}  // namespace

Damaged::Damaged(BlobId blob, std::string_view how)
    : Error(fmt::format("the store is damaged: in blob {}, {}. Restore the store from a backup.", blob, how)) {}

void read_blob(Database& database, BlobId blob, uint32_t first, uint32_t count, const Blobs::Visit& visit) {
  Assembler assembler(blob, first, visit);
  database.use([&](sql::Connection& connection) {
    const auto rows = connection.query(
        "SELECT part, bytes FROM sluice_blobs WHERE id = ? AND part >= ? AND part < ? ORDER BY part, piece",
        {blob, first, first + count});
    while (rows->next()) assembler.add(rows->integer(0), rows->bytes(1));
  });
  assembler.finish(first + count);
}

void StoredBlobs::read(BlobId blob, uint32_t first, uint32_t count, const Visit& visit) const {
  const std::shared_lock lock(readers_);
  read_blob(lease_.database(), blob, first, count, visit);
}

void StoredBlobs::write(BlobId blob, uint32_t part, std::string_view bytes) {
  const Seal seal{format_version, static_cast<uint32_t>(bytes.size()), checksum(blob, part, bytes)};
  sealed_.append(bytes_of(seal));
  sealed_.append(bytes);
  waiting_.push_back({blob, part, sizeof seal + bytes.size()});
  if (sealed_.size() >= transaction_bytes) flush();
}

void StoredBlobs::flush() {
  if (waiting_.empty()) return;
  // SQLite can start its log afresh only after a commit that no reader overlaps. Without a pause, it would grow to
  // the size of all that a large run writes.
  constexpr unsigned flushes_between_pauses = 8;
  std::unique_lock pause(readers_, std::defer_lock);
  if (++flushes_ % flushes_between_pauses == 0) pause.lock();
  commit([](const Fenced&) {});
}

void StoredBlobs::commit(const std::function<void(const Fenced&)>& action) {
  lease_.write([&](const Fenced& transaction) {
    insert_waiting(transaction);
    action(transaction);
  });
  discard();
}

void StoredBlobs::discard() {
  waiting_.clear();
  sealed_.clear();
}

void StoredBlobs::insert_waiting(const Fenced& transaction) const {
  sql::Connection& connection = transaction.connection();
  // Escaping can double a value.
  const size_t most = std::min(piece_bytes, connection.statement_limit() / 2 - 128);
  size_t offset = 0;
  for (const Waiting& next : waiting_) {
    if (next.part == 0) hold_blob(transaction, draft_holder(lease_.name()), next.blob);
    const std::string_view bytes = sealed_.view().substr(offset, next.size);
    for (size_t piece = 0; piece * most < bytes.size(); ++piece) {
      connection.execute("INSERT INTO sluice_blobs (id, part, piece, bytes) VALUES (?, ?, ?, ?)",
                         {next.blob, next.part, piece, sql::Param::blob(bytes.substr(piece * most, most))});
    }
    offset += next.size;
  }
}

void StoredBlobs::drop_drafts(const Fenced& transaction) const {
  hold_blobs(transaction, draft_holder(lease_.name()), {});
}

std::vector<BlobId> held_blobs(sql::Connection& connection, const std::string& holder) {
  return select_numbers(connection, "SELECT blob_id FROM sluice_blob_holders WHERE holder = ?", {holder});
}

void hold_blob(const Fenced& transaction, const std::string& holder, BlobId blob) {
  transaction.connection().execute("INSERT INTO sluice_blob_holders (holder, blob_id) VALUES (?, ?)", {holder, blob});
}

void release_blob(const Fenced& transaction, const std::string& holder, BlobId blob) {
  sql::Connection& connection = transaction.connection();
  connection.execute("DELETE FROM sluice_blob_holders WHERE holder = ? AND blob_id = ?", {holder, blob});
  if (connection.query("SELECT 1 FROM sluice_blob_holders WHERE blob_id = ? LIMIT 1", {blob})->next()) return;
  if (connection.dialect() == sql::Dialect::sqlite) {
    connection.execute("DELETE FROM sluice_blobs WHERE id = ?", {blob});
    return;
  }
  // One statement for a large blob could take so long that the connection counts as lost.
  constexpr uint64_t most_pieces = 128;
  while (connection.execute("DELETE FROM sluice_blobs WHERE id = ? LIMIT ?", {blob, most_pieces}) == most_pieces) {
  }
}

void hold_blobs(const Fenced& transaction, const std::string& holder, std::span<const BlobId> blobs) {
  std::set<BlobId> added(blobs.begin(), blobs.end());
  added.erase(0);
  for (const BlobId blob : held_blobs(transaction.connection(), holder)) {
    if (added.erase(blob) == 0) release_blob(transaction, holder, blob);
  }
  for (const BlobId blob : added) hold_blob(transaction, holder, blob);
}

}  // namespace sluice::store
