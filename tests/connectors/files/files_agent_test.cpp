#include "connectors/files/files_agent.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "support/expect.h"
#include "support/records.h"
#include "support/settings.h"
#include "support/temp_folder.h"

namespace sluice::connectors {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using test::Table;

class FilesAgent : public ::testing::Test {
 protected:
  std::unique_ptr<Agent> agent(const std::string& toml = "root = 'data'") const {
    return test::read_settings(toml, folder.path(), [](auto& section) { return files_type().read(section); });
  }

  std::unique_ptr<Origin> origin(const std::string& toml) const {
    return test::read_settings(toml, folder.path(), [&](auto& section) {
      section.context().arguments = arguments;
      return agent()->read_extract(section);
    });
  }

  std::unique_ptr<Destination> destination(const std::string& toml) const {
    return test::read_settings(toml, folder.path(), [&](auto& section) {
      section.context().arguments = arguments;
      return agent()->read_load(section);
    });
  }

  Table extract(const std::string& toml) const {
    return test::drain(*origin(toml)->open({.expected_columns = {"id"}}));
  }

  /// A sink that has been given `rows` as inserts.
  std::unique_ptr<Sink> start(const std::string& toml, const Table& rows) const {
    auto sink = destination(toml)->open(request);
    const Changes changes{.ops = std::vector(rows.size(), Op::insert),
                          .before = Batch(),
                          .after = test::make_batch(request.layout.schema, rows)};
    EXPECT_TRUE(sink->upsert(changes)().empty());
    return sink;
  }

  test::TempFolder folder;
  Arguments arguments;
  LoadRequest request{.run = {.job = "pupils", .number = 12, .id = "12-ab"},
                      .load = "out",
                      .layout = {test::text_schema({"id", "name"}), {0}}};
  const Table two{{"1", "Ann"}, {"2", "Bo"}};
};

TEST_F(FilesAgent, CheckNeedsTheFolder) {
  EXPECT_FAILS(agent()->check(), "No such file");
  EXPECT_CONTAINS(agent("")->check(), "is writable");
}

TEST_F(FilesAgent, MissingFileGetsASuggestion) {
  folder.write("data/Staff.CSV", "id\n1\n");
  EXPECT_FAILS(extract("path = 'staff.csv'"), "No such file or directory. Did you mean \"Staff.CSV\"?");
  EXPECT_FAILS(extract("path = 'data/Staff.CSV'"), "Its folder is missing too");
}

TEST_F(FilesAgent, EveryFileTypeReadsBackAndIsCounted) {
  for (const std::string name :
       {"a.csv", "a.TSV", "a.txt", "a.json", "a.jsonl", "a.ndjson.gz", "b/c/a.CSV.GZ", "a.json.gz"}) {
    const std::string path = "path = '" + name + "'";
    SCOPED_TRACE(path);
    EXPECT_EQ(destination(path)->count_existing(request), std::nullopt);
    start(path, {})->commit();
    EXPECT_EQ(destination(path)->count_existing(request), 0U);
    start(path, two)->commit();
    EXPECT_EQ(destination(path)->count_existing(request), 2U);
    EXPECT_EQ(extract(path), two);
  }
  EXPECT_EQ(folder.read("data/a.TSV"), "id\tname\n1\tAnn\n2\tBo\n");
}

TEST_F(FilesAgent, ParameterStaysOneNameAndIsPartOfThePlace) {
  arguments = {{"school", {.text = "../${HOME}{{run}}"}}, {"date", {.text = "x"}}};
  request.run.job = "pupils/next";
  const std::string load = "path = '{{school}}/{{job}}-{{run}}.csv'";
  start(load, two)->commit();
  EXPECT_EQ(folder.list("data/..%2F${HOME}{{run}}"), Names{"pupils%2Fnext-12.csv"});
  EXPECT_EQ(destination(load)->place(), "file:data/..%2F${HOME}{{run}}/{{job}}-{{run}}.csv");
  EXPECT_EQ(extract("path = '{{school}}/pupils%2Fnext-12.csv'"), two);
  EXPECT_EQ(origin("path = '{{date}}.csv'")->place(), "file:data/x.csv");
  EXPECT_FAILS(origin("path = '${IN}/{{schol}}.csv'"), "Did you mean \"school\"");
  EXPECT_FAILS(destination("path = '${OUT}/{{schol}}.csv'"), "Did you mean \"school\"");
  EXPECT_FAILS(destination("path = '{{date}}.csv'"), "Rename the parameter");
}

TEST_F(FilesAgent, UnreadableFileIsNotCountedAsEmpty) {
  folder.write("data/12.json", "[{\"id\":1},");
  EXPECT_FAILS(destination("path = '{{run}}.json'")->count_existing(request), "cannot count the records");
}

TEST_F(FilesAgent, WrongSettingsAreFoundWithoutTheFile) {
  EXPECT_FAILS(origin("path = 'a.dat'"), "Set `format`");
  EXPECT_FAILS(origin("path = 'a.csv'\nheader = false"), "needs `columns`");
  EXPECT_FAILS(origin("path = 'a.csv'\nencoding = 'klingon'"), "there is no encoding");
  EXPECT_FAILS(origin("path = 'a.csv'\ndelimiter = '||'"), "one ASCII character");
  EXPECT_FAILS(origin("path = 'a.csv'\nrecords = '/a'"), "does not apply to the format csv");
  EXPECT_FAILS(origin("path = 'a.json'\nrecords = 'a'"), "JSON pointer");
  EXPECT_FAILS(destination("path = '{{rum}}.csv'"), "Did you mean");
  EXPECT_FAILS(destination("path = 'out/'"), "does not name a file");
}

TEST_F(FilesAgent, PathsStayInsideTheRoot) {
  folder.write("outside/a.csv", "id\n1\n");
  folder.write("data/real.csv", "id\n2\n");
  fs::create_directory_symlink("../outside", folder / "data/away");
  fs::create_symlink("real.csv", folder / "data/alias.csv");
  EXPECT_FAILS(origin("path = 'x/../../outside/a.csv'"), "stay inside it");
  EXPECT_FAILS(destination("path = '" + folder / "outside/a.csv'"), "stay inside it");
  EXPECT_FAILS(extract("path = 'away/a.csv'"), "outside the agent's `root`");
  EXPECT_FAILS(start("path = 'away/b.csv'", two), "outside the agent's `root`");
  EXPECT_EQ(extract("path = 'alias.csv'"), (Table{{"2"}}));
}

TEST_F(FilesAgent, NamedPipeIsRefusedWithoutWaiting) {
  fs::create_directory(folder / "data");
  ASSERT_EQ(::mkfifo((folder / "data/a.csv").c_str(), 0600), 0);
  EXPECT_FAILS(extract("path = 'a.csv'"), "not a regular file");
}

TEST_F(FilesAgent, FileThatChangesUnderTheReaderFails) {
  std::string content = "id\n";
  for (int row = 0; row < 200000; ++row) content += "123\n";
  const std::string path = folder / "data/a.csv";
  const std::vector<std::function<void()>> edits{
      [&] { fs::resize_file(path, content.size() - 4); },
      [&] { std::ofstream(path, std::ios::app) << "456\n"; },
      [&] { std::fstream(path) << "id\n9"; },
  };
  for (const auto& edit : edits) {
    folder.write("data/a.csv", content);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
    const auto source = origin("path = 'a.csv'")->open({});
    edit();
    EXPECT_FAILS(test::drain(*source), "a.csv changed while it was being read");
  }
}

TEST_F(FilesAgent, FullFileIsReplacedOnlyByCommitAndKeepsItsPermissions) {
  folder.write("data/a.csv", "old");
  fs::permissions(folder / "data/a.csv", fs::perms{0640});
  start("path = 'a.csv'", two).reset();
  EXPECT_EQ(folder.list("data"), Names{"a.csv"});

  const auto sink = start("path = 'a.csv'\ndelimiter = ';'", two);
  EXPECT_EQ(folder.read("data/a.csv"), "old");
  sink->commit();
  EXPECT_EQ(folder.read("data/a.csv"), "id;name\n1;Ann\n2;Bo\n");
  EXPECT_EQ(folder.list("data"), Names{"a.csv"});
  EXPECT_EQ(fs::status(folder / "data/a.csv").permissions(), fs::perms{0640});
}

TEST_F(FilesAgent, NoChangesWriteNoFile) {
  start("path = 'a.csv.gz'\nwrite = 'changes'", {})->commit();
  EXPECT_FALSE(folder.has("data"));
}

TEST_F(FilesAgent, ChangesNeverReplaceAFile) {
  folder.write("data/c-12.csv.gz", "earlier");
  start("path = 'c-{{run}}.csv.gz'\nwrite = 'changes'", two)->commit();
  EXPECT_EQ(folder.read("data/c-12.csv.gz"), "earlier");
  const Names names = folder.list("data");
  ASSERT_EQ(names.size(), 2U);
  EXPECT_TRUE(names[0].starts_with("c-12-") && names[0].ends_with(".csv.gz")) << names[0];
  EXPECT_EQ(extract("path = '" + names[0] + "'"), (Table{{"insert", "1", "Ann"}, {"insert", "2", "Bo"}}));
}

TEST_F(FilesAgent, FrozenPredecessorCannotPutItsFileInPlace) {
  for (const std::string write : {"full", "changes"}) {
    const std::string toml = fmt::format("path = '{0}/{{{{run}}}}/a.csv'\nwrite = '{0}'", write);
    request.run.number = 1;
    const auto frozen = start(toml, two);
    request.run.number = 2;
    const auto successor = start(toml, two);
    EXPECT_FAILS(frozen->commit(), "its temporary file was removed");
    successor->commit();
    EXPECT_FALSE(folder.has("data/" + write + "/1/a.csv"));
    EXPECT_TRUE(folder.has("data/" + write + "/2/a.csv"));
  }
}

TEST_F(FilesAgent, LoadsLeaveEachOthersTemporaryFiles) {
  const auto first = start("path = 'a.csv'", two);
  request.load = "other";
  start("path = 'b.csv'", two)->commit();
  first->commit();
  EXPECT_EQ(folder.list("data"), (Names{"a.csv", "b.csv"}));
}

TEST_F(FilesAgent, WorkerWithoutTheLeaseChangesNothing) {
  bool holds_lease = true;
  request.check_lease = [&] {
    if (!holds_lease) throw Error("lease lost");
  };
  const auto sink = start("path = 'a.csv'", two);
  const Names before = folder.list("data");
  holds_lease = false;
  EXPECT_FAILS(start("path = 'a.csv'", two), "lease lost");
  EXPECT_FAILS(sink->commit(), "lease lost");
  EXPECT_EQ(folder.list("data"), before);
}

TEST_F(FilesAgent, PlaceIsTheSameWhereverTheConfigLies) {
  EXPECT_EQ(destination("path = './out//c-{{run}}.csv'")->place(), "file:data/out/c-{{run}}.csv");
}

}  // namespace
}  // namespace sluice::connectors
