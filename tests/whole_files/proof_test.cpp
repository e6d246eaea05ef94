#include <fcntl.h>

#include <csignal>
#include <fstream>

#include "base/file.h"
#include "whole_files/fixture.h"

namespace sluice::test {
namespace {

TEST_F(WholeFiles, StalledUploadIsNotReadUntilItsMarkerArrives) {
  extract("path = 'in/people.csv', marker = '.done', wait = '0s'");
  put("in/people.csv", cut);
  EXPECT_CONTAINS(failure(), "its marker in/people.csv.done has not arrived");

  extract("path = 'in/people.csv', marker = '{{stem}}.ok', wait = '1m'");
  const pid_t process = start_until("waiting, because");
  put("in/people.csv", two);
  put("in/people.ok", "");
  EXPECT_EQ(wait(process).outcome(), "loaded +2 ~0 -0");
}

TEST_F(WholeFiles, YesterdaysMarkerDoesNotVouchForTodaysFile) {
  extract("path = 'people.csv', marker = 'READY', wait = '0s'");
  put("people.csv", two, 25h);
  put("READY", "", 24h);
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
  put("people.csv", cut);
  EXPECT_CONTAINS(failure(), "is older than it is");
  put("people.csv", cut, 30h);
  EXPECT_CONTAINS(failure(), "is left from an earlier upload");
  put("READY", "");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -1");
}

TEST_F(WholeFiles, SignalEndsTheWait) {
  extract("path = 'people.csv', wait = '1h'");
  const pid_t process = start_until("people.csv has not arrived");
  kill(process, SIGTERM);
  EXPECT_NE(wait(process).exit, 0);
}

TEST_F(WholeFiles, ChecksumStopsACutFile) {
  extract("path = 'people.csv', checksum = '.sha256', wait = '0s'");
  put("people.csv", two);
  EXPECT_CONTAINS(failure(), "its checksum people.csv.sha256 has not arrived");
  put("people.csv.sha256", sha256_of_two);
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  put("people.csv", cut);
  EXPECT_CONTAINS(failure(), "does not match the SHA256 checksum");
  EXPECT_EQ(count(), "2");
}

TEST_F(WholeFiles, ChecksumCoversFormatsThatReadTwice) {
  for (const auto& [name, content, md5] :
       {std::tuple{"a.json", R"([{"id":1}])", "d2b7859559a130de533cb9711c06a129"},
        std::tuple{"a.xml", "<a><b><id>1</id></b></a>", "ed325cb3846c109f35d0c6c22a2b26a1"}}) {
    extract(std::string("checksum = 'sum', path = '") + name + "'");
    put(name, content);
    put("sum", md5);
    EXPECT_EQ(run().exit, 0);
    put(name, std::string(content) + "\n");
    EXPECT_CONTAINS(failure(), "does not match the MD5 checksum");
  }
}

TEST_F(WholeFiles, TrailerMustBeThereAndRight) {
  extract("path = 'people.csv', trailer = 'TRAILER,{{count}}'");
  std::string many = "id,name\n";
  for (int id = 0; id < 30'000; ++id) many += std::to_string(id) + ",\"two\nlines\"\n";
  put("people.csv", many + "TRAILER,30000\r\n,\r\n");
  EXPECT_EQ(run().outcome(), "loaded +30000 ~0 -0");
  put("people.csv", many + "TRAILER,30001");
  EXPECT_CONTAINS(failure(), "has 30,000 records, but its trailer says 30,001");
  put("people.csv", cut);
  EXPECT_CONTAINS(failure(), "does not end with a trailer");
  EXPECT_EQ(count(), "30000");
}

TEST_F(WholeFiles, TrailerCanCountLinesInAnyEncoding) {
  extract("path = 'people.csv', trailer = 'T{{lines}}', encoding = 'windows-1252'");
  put("people.csv", "id,name\n1,Zo\xEB\nT003\n");
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(db("SELECT name FROM people"), (Table{{"Zoë"}}));
  put("people.csv", "id,name\nT003\n");
  EXPECT_CONTAINS(failure(), "has 2 lines, but its trailer says 3");
}

TEST_F(WholeFiles, FileSettlesByBeingWatchedWhateverItsTime) {
  extract("path = 'people.csv', settle = '1h'");
  for (const auto age : {48h, -1h}) {
    put("people.csv", cut, age);
    const pid_t process = start_until("has not settled");
    kill(process, SIGTERM);
    EXPECT_CONTAINS(wait(process).err, "has not settled");
  }
  extract("path = 'people.csv', settle = '100ms'");
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
  // The last run has watched it already.
  extract("path = 'people.csv', settle = '1h'");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
}

TEST_F(WholeFiles, FileThatIsOpenForWritingHasNotSettled) {
  extract("path = 'people.csv', settle = '1ms', wait = '0s'");
  put("people.csv", cut);
  const std::ofstream writer(path_of("people.csv"), std::ios::app);
  EXPECT_CONTAINS(failure(), "still being written");
}

TEST_F(WholeFiles, YesterdaysFileIsStale) {
  extract("path = 'people.csv', max_age = '12h'");
  put("people.csv", two, 24h);
  EXPECT_CONTAINS(failure(), "people.csv is stale");
  put("people.csv", two, 11h);
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
}

TEST_F(WholeFiles, FileFromAClockThatIsAheadStillGoesStale) {
  extract("path = 'people.csv', max_age = '1ms'");
  put("people.csv", two, -1h);
  EXPECT_EQ(run().exit, 0);
  EXPECT_CONTAINS(failure(), "is stale");
}

TEST_F(WholeFiles, NewFileFromAClockThatIsBehindIsNotStale) {
  extract("path = 'people.csv', max_age = '3h'");
  put("people.csv", cut, 2h);
  EXPECT_EQ(run().exit, 0);
  extract("path = 'people.csv', max_age = '10m'");
  put("people.csv", two, 1h);
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
}

TEST_F(WholeFiles, NewestMatchIsAFullExtractAndNeverAnOlderOne) {
  extract("path = 'in/*', format = 'csv', newest = true, marker = '.ok', wait = '0s'");
  EXPECT_CONTAINS(failure(), "no file matches in/*");
  put("in/b.csv", two, 2h);
  put("in/b.csv.ok", "");
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  put("in/a.csv", cut, 1h);
  EXPECT_CONTAINS(failure(), "in/a.csv.ok has not arrived");
  put("in/a.csv.ok", "");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -1");
  extract("path = 'in/*.csv', newest = true, newest_by = 'name'");
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
}

TEST_F(WholeFiles, NewestMatchLendsItsNameToALoad) {
  configure(
      "[jobs.people]\nextract = { agent = 'files', path = 'in/*.csv', newest = true }\n"
      "loads = [{ agent = 'files', path = 'out/{{stem}}.jsonl' }]");
  put("in/a.csv", two);
  EXPECT_EQ(run().exit, 0);
  EXPECT_TRUE(folder.has("config/data/out/a.jsonl"));
}

TEST_F(WholeFiles, NumberedFilesGoByTheirNumbers) {
  put("in/9.csv", cut);
  put("in/10.csv", two);
  extract("path = 'in/*.csv', delta = true, settle = '0s'");
  EXPECT_EQ(run().outcome(), "loaded +1 ~0 -0");
  extract("path = 'in/*.csv', newest = true, newest_by = 'name'");
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
}

TEST_F(WholeFiles, AFileThatIsOpenForWritingIsWaitedForByDefault) {
  extract("path = 'people.csv'");
  put("people.csv", cut);
  std::optional<File> writer(std::in_place, path_of("people.csv"), O_WRONLY);
  const pid_t process = start_until("still being written");
  put("people.csv", two);
  writer.reset();
  EXPECT_EQ(wait(process).outcome(), "loaded +2 ~0 -0");
}

TEST_F(WholeFiles, NewestMatchIsNeverTheJobsOwnOutput) {
  configure(
      "[jobs.people]\nkey = ['id']\nextract = { agent = 'files', path = '*.csv', newest = true }\n"
      "loads = [{ agent = 'files', path = 'out.csv' }]");
  put("a.csv", two);
  EXPECT_CONTAINS(failure(), "would take its own output");
}

TEST_F(WholeFiles, PatternLeavesAFileWithoutItsMarkerAndMovesTheMarkerAlong) {
  configure(job("people", "path = 'in/*', marker = '.done', after = 'move', settle = '0s'", ""));
  put("in/a.csv", cut);
  put("in/b.csv", two);
  put("in/b.csv.done", "");
  EXPECT_CONTAINS(run().err, "in/a.csv.done has not arrived");
  EXPECT_EQ(count(), "2");
  EXPECT_EQ(folder.list("config/data/in"), (std::vector<std::string>{"a.csv", "done"}));
  EXPECT_EQ(folder.list("config/data/in/done"), (std::vector<std::string>{"b.csv", "b.csv.done"}));
}

TEST_F(WholeFiles, PatternSetsAsideAMismatchOnlyIfItsChecksumCameLast) {
  extract("path = 'in/*.csv', checksum = '.sha256', after = 'delete', settle = '0s'");
  put("in/a.csv.sha256", sha256_of_two, 1h);
  put("in/a.csv", cut);
  EXPECT_CONTAINS(failure(), "does not match");
  EXPECT_TRUE(folder.has("config/data/in/a.csv"));
  put("in/a.csv", two);
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  EXPECT_TRUE(folder.list("config/data/in").empty());

  put("in/b.csv", cut);
  put("in/b.csv.sha256", sha256_of_two);
  EXPECT_CONTAINS(failure(), "does not match");
  EXPECT_TRUE(folder.has("config/data/in/set-aside/b.csv"));
  EXPECT_EQ(sluice("files replay people").exit, 0);
  EXPECT_CONTAINS(failure(), "does not match");
  EXPECT_EQ(count(), "2");
}

TEST_F(WholeFiles, PatternWhoseFeedHasStoppedFailsEvenWhenItsFilesHaveGone) {
  for (const auto& [name, keys] : {std::pair{"keyed", "key = ['id']"}, std::pair{"appends", ""}}) {
    const auto limit = [name = name, keys = keys, this](const std::string& age) {
      configure(job(name, "path = 'in/*.csv', after = 'delete', settle = '0s', max_age = '" + age + "'", keys));
    };
    limit("3h");
    put("other.csv", two);
    EXPECT_CONTAINS(failure(name), "no whole file has arrived");
    put("in/a.csv", two, 4h);
    EXPECT_CONTAINS(failure(name), "in/a.csv is stale");
    put("in/b.csv", two, 2h);
    EXPECT_EQ(run(name).exit, 0);
    EXPECT_EQ(run(name).exit, 0);
    limit("1h");
    EXPECT_CONTAINS(failure(name), "in/b.csv is stale");
  }
}

TEST_F(WholeFiles, FamilyWaitsForAllItsFilesBeforeItReadsAny) {
  configure(job("people", "path = 'people.csv'") +
            job("pets", "path = 'pets.csv', marker = 'READY', wait = '1m'", "key = ['id']\nparent = 'people'"));
  put("people.csv", cut);
  put("pets.csv", cut);
  const pid_t process = start_until("waiting, because");
  put("people.csv", two);
  put("pets.csv", two);
  put("READY", "");
  EXPECT_EQ(wait(process).outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(count("pets"), "2");
}

TEST_F(WholeFiles, FileThatIsReplacedBetweenTwoMembersFailsTheFamily) {
  const std::string replace = "steps = [{ type = 'exec', command = ['/bin/sh', '-c', '/bin/cat; /bin/mv " +
                              path_of("new") + " " + path_of("pets.csv") + "'], columns = ['id', 'name'] }]";
  configure(job("people", "path = 'people.csv'", "key = ['id']\n" + replace) +
            job("pets", "path = 'pets.csv'", "key = ['id']\nparent = 'people'"));
  put("people.csv", cut);
  put("pets.csv", cut);
  put("new", two);
  EXPECT_CONTAINS(failure(), "pets.csv changed during the run");
  EXPECT_TRUE(db("SELECT name FROM sqlite_master").empty());
}

TEST_F(WholeFiles, ValidateFindsSettingsThatCannotWork) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"path = 'a.csv', marker = '{{flie}}.ok'", "flie"},
           {"path = 'a.csv', marker = '../ok'", "root"},
           {"path = 'a.csv', marker = '*.ok'", "not a pattern"},
           {"path = 'a.csv', checksum = '{{file}}'", "its own"},
           {"path = 'a.json', trailer = 'T'", "does not apply to the format json"},
           {"path = 'a.csv', trailer = '{{rows}}'", "no other name"},
           {"path = 'a.zip'", "`member`"},
           {"path = '*.csv', newest = true, after = 'move'", "does not go with `newest`"},
           {"path = '*.csv', wait = '1m'", "left for the next run"},
           {"path = '*.csv', manifest = 'm.csv'", "must lie in the zip"},
           {"path = 'a.csv', manifest = 'm.csv', delta = true", "says for itself"}}) {
    extract(keys);
    const Ended ended = sluice("validate");
    EXPECT_EQ(ended.exit, 2) << keys;
    EXPECT_CONTAINS(ended.all(), message);
    EXPECT_CONTAINS(ended.all(), "jobs.toml:4");
  }
}

}  // namespace
}  // namespace sluice::test
