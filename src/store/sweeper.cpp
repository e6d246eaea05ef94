#include "store/sweeper.h"

#include <utility>

#include "base/sleep.h"
#include "store/statements.h"

namespace sluice::store {
namespace {

/// About 8 MB at most, as a part is a page of a segment.
constexpr int64_t parts_per_transaction = 32;

struct BlobSlice {
  BlobId blob = 0;
  int64_t first = 0;
  int64_t end = 0;
};

/// Empty if it is held, or gone.
std::vector<BlobSlice> slices_of_unheld(sql::Connection& connection, BlobId blob) {
  if (scalar(connection, "SELECT 1 FROM sluice_blob_holders WHERE blob_id = ? LIMIT 1", {blob}) != 0) return {};
  const int64_t parts = scalar(connection, "SELECT MAX(part) + 1 FROM sluice_blobs WHERE id = ?", {blob});
  std::vector<BlobSlice> slices;
  for (int64_t first = 0; first < parts; first += parts_per_transaction)
    slices.push_back({blob, first, std::min(parts, first + parts_per_transaction)});
  return slices;
}

}  // namespace

void Sweeper::write(const std::function<void(const Fenced&)>& action) {
  if (!sleep_unless_stopped(rest_, stop_)) fail<SweepStopped>("housekeeping was told to stop");
  Stopwatch locked;
  lease_.write([&](const Fenced& transaction) {
    locked = {};
    action(transaction);
  });
  rest_ = locked.elapsed();
}

std::vector<int64_t> Sweeper::numbers(std::string_view query, sql::Params params) const {
  return database().get([&](sql::Connection& connection) { return select_numbers(connection, query, params); });
}

void Sweeper::release(const Fenced& transaction, const std::string& holder, std::span<const BlobId> blobs) {
  for (const BlobId blob : blobs) {
    // Whole keys, so as not to wait for the lock on the next holder's row.
    transaction.connection().execute("DELETE FROM sluice_blob_holders WHERE holder = ? AND blob_id = ?",
                                     {holder, blob});
    released_.insert(blob);
  }
}

void Sweeper::release_all(const Fenced& transaction, const std::string& holder) {
  release(transaction, holder, held_blobs(transaction.connection(), holder));
}

void Sweeper::delete_released() {
  const std::set<BlobId> released = std::exchange(released_, {});
  delete_unheld(std::vector(released.begin(), released.end()));
}

uint64_t Sweeper::delete_unheld(std::span<const BlobId> blobs) {
  uint64_t deleted = 0;
  std::vector<BlobSlice> waiting;
  int64_t parts = 0;
  const auto flush = [&] {
    write([&](const Fenced& transaction) {
      for (const auto& [blob, first, end] : waiting) {
        transaction.connection().execute("DELETE FROM sluice_blobs WHERE id = ? AND part >= ? AND part < ?",
                                         {blob, first, end});
      }
    });
    waiting.clear();
    parts = 0;
  };
  for (const BlobId blob : blobs) {
    const std::vector<BlobSlice> slices = database().get(slices_of_unheld, blob);
    deleted += slices.empty() ? 0 : 1;
    for (const BlobSlice& slice : slices) {
      if (parts + slice.end - slice.first > parts_per_transaction) flush();
      waiting.push_back(slice);
      parts += slice.end - slice.first;
    }
  }
  if (!waiting.empty()) flush();
  return deleted;
}

void Sweeper::count(const std::string& noun, uint64_t more) {
  if (more != 0) removed_[noun] += more;
}

std::vector<std::string> names_in(sql::Connection& connection, std::string_view table, std::string_view column) {
  // MySQL skips through the index by itself, which saves a round trip for each.
  if (connection.dialect() == sql::Dialect::mysql)
    return select_texts(connection, fmt::format("SELECT DISTINCT {0} FROM {1} ORDER BY {0}", column, table), {});
  std::vector<std::string> names;
  while (true) {
    const std::string last = names.empty() ? "" : names.back();
    const std::string query = fmt::format("SELECT {0} FROM {1} WHERE {0} {2} ? ORDER BY {0} LIMIT 1", column, table,
                                          names.empty() ? ">=" : ">");
    auto next = first_of(select_texts(connection, query, {last}));
    if (!next) return names;
    names.push_back(std::move(*next));
  }
}

}  // namespace sluice::store
