#include "store/blobs.h"

#include <random>

#include "store_fixture.h"

namespace sluice::store {
namespace {

std::string noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class Blob : public StoreFixture {
 protected:
  std::vector<std::string> read(BlobId blob, uint32_t parts) {
    std::vector<std::string> found;
    read_blob(database(), blob, 0, parts, [&](uint32_t, std::string_view bytes) { found.emplace_back(bytes); });
    return found;
  }

  void write(BlobId blob, const std::vector<std::string>& parts) {
    Lease lease(database(), "writer");
    StoredBlobs blobs(lease);
    for (uint32_t part = 0; part < parts.size(); ++part) blobs.write(blob, part, parts[part]);
    blobs.flush();
  }
};

TEST_P(Blob, BlobsComeBackExactWhateverTheirSize) {
  const std::vector<std::string> parts{noise(10), "", noise(5'000'000), std::string(70'000, '\''),
                                       noise((1 << 20) - 16)};
  write(7, parts);
  EXPECT_TRUE(read(7, 5) == parts);
}

TEST_P(Blob, LongBlobGoesWholeWithItsLastHolder) {
  write(7, std::vector<std::string>(300, "part"));
  Lease lease(database(), "writer");
  lease.write([&](const Fenced& transaction) { StoredBlobs(lease).drop_drafts(transaction); });
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_blobs"), 0);
}

TEST_P(Blob, DamageIsAnErrorAndNeverAShorterBlob) {
  const std::vector<std::pair<std::string, std::string>> damages{
      {"DELETE FROM sluice_blobs", "part 0 is missing"},
      {"DELETE FROM sluice_blobs WHERE part = 2", "part 2 is missing"},
      {"DELETE FROM sluice_blobs WHERE part = 1 AND piece = 1", "part 1 is missing"},
      {"UPDATE sluice_blobs SET bytes = substr(bytes, 1, 5) WHERE part = 0", "part 0 is cut short"},
      {"UPDATE sluice_blobs SET piece = 9 WHERE part = 1 AND piece = 1", "part 1 fails its checksum"},
      {"UPDATE sluice_blobs SET bytes = X'09000000000000000000000000000000' WHERE part = 0", "has format 9"},
  };
  for (const auto& [damage, message] : damages) {
    store.wipe();
    write(7, {noise(100), noise(2'500'000), noise(100)});
    store.execute(damage);
    EXPECT_FAILS(read(7, 3), message) << damage;
  }
  store.execute("DELETE FROM sluice_blobs");
  write(8, {noise(100)});
  store.execute("UPDATE sluice_blobs SET id = 9");
  EXPECT_FAILS(read(9, 1), "fails its checksum");
}

TEST_P(Blob, BlobLastsUntilItsLastHolderLetsGo) {
  Lease lease(database(), "job a");
  StoredBlobs blobs(lease);
  blobs.write(1, 0, "kept");
  blobs.write(2, 0, "draft");
  blobs.commit([&](const Fenced& transaction) {
    hold_blobs(transaction, "x", std::vector<BlobId>{1});
    hold_blobs(transaction, "y", std::vector<BlobId>{1});
    blobs.drop_drafts(transaction);
    hold_blobs(transaction, "x", {});
  });
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_blobs"), 1);
  EXPECT_EQ(read(1, 1).at(0), "kept");
  lease.write([](const Fenced& transaction) { hold_blobs(transaction, "y", {}); });
  EXPECT_EQ(store.number("SELECT COUNT(*) FROM sluice_blobs"), 0);
}

ON_BOTH_DIALECTS(Blob);

}  // namespace
}  // namespace sluice::store
