#include <gtest/gtest.h>

#include "connectors/files/file_extract.h"
#include "connectors/files/local_folder.h"
#include "connectors/files/snapshot.h"
#include "formats/workbook_file.h"
#include "support/expect.h"
#include "support/records.h"
#include "support/settings.h"
#include "support/temp_folder.h"
#include "support/text_bytes.h"

namespace sluice::connectors {
namespace {

/// A folder that passes for a server, and counts its downloads.
class CountingServer final : public Transport {
 public:
  bool is_remote() const override { return true; }
  std::string place(const std::string& path) const override { return local_->place(path); }
  std::optional<FileEntry> describe(const std::string& path) const override { return local_->describe(path); }
  bool is_open_for_writing(const std::string&) const override { return false; }

  std::unique_ptr<formats::ByteReader> read(const std::string& path) const override {
    ++downloads;
    if (is_down) fail("the connection was lost");
    return test::file_of(folder.read(path));
  }

  std::string check() const override { unexpected(); }
  bool exists(const std::string&) const override { unexpected(); }
  std::string identity(const std::string&) const override { unexpected(); }
  std::vector<std::string> list(const std::string&) const override { unexpected(); }
  std::vector<FileEntry> scan(const std::string&, const NameFilter&) const override { unexpected(); }
  void remove(const std::string&) const override { unexpected(); }
  void move(const std::string&, const std::string&) const override { unexpected(); }
  std::unique_ptr<Upload> upload(const std::string&, const std::string&) const override { unexpected(); }
  bool publish(const std::string&, const std::string&, const std::string&) const override { unexpected(); }

  test::TempFolder folder;
  bool is_down = false;
  mutable int downloads = 0;

 private:
  [[noreturn]] static void unexpected() { fail("reading one file does not need this"); }

  std::shared_ptr<const Transport> local_ = local_folder(config::Text(".", folder.path()), folder.path());
};

class FilesOnAServer : public ::testing::Test {
 protected:
  std::unique_ptr<Origin> origin(const std::string& toml) const {
    return test::read_settings(toml, server->folder.path(),
                               [&](auto& section) { return read_file_extract(section, server); });
  }

  std::string lack(const std::string& toml) const { return single_file_of(*origin(toml))->look({}, "").lack; }

  std::shared_ptr<CountingServer> server = std::make_shared<CountingServer>();
};

TEST_F(FilesOnAServer, SettleByDefaultUnlessAMarkerHasFollowed) {
  server->folder.write("a.csv", "id\n1\n");
  server->folder.write("READY", "");
  EXPECT_CONTAINS(lack("path = 'a.csv'"), "must stay unchanged for 5s");
  EXPECT_EQ(lack("path = 'a.csv'\nmarker = 'READY'"), "");
  EXPECT_CONTAINS(lack("path = 'a.csv'\nmarker = 'READY'\nsettle = '1m'"), "must stay unchanged for 1m");
}

TEST_F(FilesOnAServer, AreFetchedOnceForAllMembersOfAZip) {
  server->folder.write("a.zip", test::zip_of({{"a.csv", "id\n1\n"}, {"b.csv", "id\n2\n"}}));
  const auto first = origin("path = 'a.zip'\nmember = 'a.csv'\nsettle = '0s'");
  const auto second = origin("path = 'a.zip'\nmember = 'b.csv'\nsettle = '0s'");
  const ExtractRequest request{.run = {.snapshot = std::make_shared<Snapshot>()}};
  request.run.snapshot->expect(*single_file_of(*second), "");
  EXPECT_EQ(test::drain(*first->open(request)), (test::Table{{"1"}}));
  server->folder.write("a.zip", test::zip_of({{"b.csv", "id\n33\n"}}));
  EXPECT_EQ(test::drain(*second->open(request)), (test::Table{{"2"}}));
  EXPECT_EQ(server->downloads, 1);
}

TEST_F(FilesOnAServer, AreNotToBlameForALostConnection) {
  server->folder.write("a.csv", "id\n1\n");
  server->is_down = true;
  EXPECT_THROW((void)origin("path = 'a.csv'\nsettle = '0s'")->open({}), TransferError);
}

}  // namespace
}  // namespace sluice::connectors
