#include <sys/wait.h>

#include <thread>

#include "connectors/remote/fixture.h"
#include "formats/workbook_file.h"

namespace sluice::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* two_people = "id,name\n1,Ann\n2,Bo\n";
constexpr const char* two_people_sha256 = "11589d50cefd2722483cf82a65dd300d103167531144de525366051cd7dc77f5";
constexpr const char* one_person = "id,name\n1,Ann\n";

/// It has no safeguard, so that only the proof can stop a cut file.
std::string vendor_job(const std::string& extract, const std::string& name = "people") {
  return "[jobs." + name + "]\nkey = ['id']\nsafeguard.enabled = false\nextract = { agent = 'vendor', " + extract +
         " }\nloads = [{ agent = 'db', table = '" + name + "', create = true }]\n";
}

/// Returns once the run has said that it waits, or has ended.
pid_t start_waiting(Project& project, const std::string& options = "") {
  const pid_t process = project.start("run people --json " + options);
  siginfo_t ended{};
  while (project.log_so_far(process).find("waiting, because") == std::string::npos && ended.si_pid == 0) {
    std::this_thread::sleep_for(5ms);
    waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
  }
  return process;
}

TEST_P(Remote, StalledUploadIsNotReadUntilItsMarkerArrives) {
  configure(vendor_job("path = 'people.csv', marker = '.done', wait = '1m'"));
  put("people.csv.done", "", 24h);
  put("people.csv", one_person, 1h);
  const pid_t process = start_waiting(project);
  EXPECT_CONTAINS(project.log_so_far(process), "left from an earlier upload");
  server.put("people.csv", two_people);
  server.put("people.csv.done", "");
  EXPECT_EQ(project.wait(process).outcome(), "loaded +2 ~0 -0");
}

TEST_P(Remote, StalledUploadIsNotLoadedUntilItsChecksumArrives) {
  const std::string extract = "path = 'people.csv', checksum = '.sha256', settle = '0s'";
  configure(vendor_job(extract));
  put("people.csv", two_people, 25h);
  put("people.csv.sha256", two_people_sha256, 24h);
  EXPECT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
  put("people.csv", one_person, 1h);
  EXPECT_CONTAINS(project.run().json("/error"), "does not match the SHA256 checksum");

  configure(vendor_job(extract + ", wait = '1m'"));
  const pid_t process = start_waiting(project);
  server.put("people.csv", two_people);
  server.put("people.csv.sha256", two_people_sha256);
  EXPECT_EQ(project.wait(process).outcome(), "loaded +0 ~0 -0");
}

TEST_P(Remote, FileFromAClockThatIsAheadSettlesByBeingWatched) {
  configure(vendor_job("path = 'people.csv', settle = '1s'"));
  put("people.csv", one_person, -1h);
  const pid_t process = start_waiting(project, "--log-level info");
  put("people.csv", two_people, -1h);
  const Stopwatch since_change;
  EXPECT_EQ(project.wait(process).outcome(), "loaded +2 ~0 -0");
  EXPECT_GE(since_change.elapsed(), 900ms);
}

TEST_P(Remote, YesterdaysFileIsStale) {
  put("people.csv", two_people, 30h);
  for (const std::string path : {"'people.csv'", "'*.csv'", "'*.csv', newest = true"}) {
    configure(vendor_job("max_age = '26h', settle = '0s', path = " + path));
    EXPECT_CONTAINS(project.run().json("/error"), "people.csv is stale");
  }
  put("people.csv", two_people, 2h);
  EXPECT_EQ(project.run().outcome(), "loaded +2 ~0 -0");
}

TEST_P(Remote, FamilyReadsOneZipOrNothing) {
  const std::string in_zip = "path = 'roster.zip', marker = 'READY', member = ";
  configure(vendor_job(in_zip + "'people.csv'") + vendor_job(in_zip + "'pets.csv'", "pets") + "parent = 'people'");
  const auto send = [&](const std::string& zip, std::chrono::hours age) {
    put("roster.zip", zip, age);
    put("READY", "", age);
    return project.run();
  };
  const std::string counts = "SELECT count(*) FROM people UNION ALL SELECT count(*) FROM pets";
  EXPECT_EQ(send(zip_of({{"people.csv", two_people}, {"pets.csv", one_person}}), 4h).exit, 0);
  const std::string next = zip_of({{"people.csv", one_person}, {"pets.csv", two_people}});
  EXPECT_CONTAINS(send(next.substr(0, next.size() * 97 / 100), 3h).json("/error"), "cut short");
  EXPECT_CONTAINS(send(zip_of({{"people.csv", one_person}}), 2h).json("/error"), "has no member");
  EXPECT_EQ(project.db(counts), (Table{{"2"}, {"1"}}));
  EXPECT_EQ(send(next, 1h).exit, 0);
  EXPECT_EQ(project.db(counts), (Table{{"1"}, {"2"}}));
}

TEST_P(Remote, PatternTakesOnlyWhatHasItsChecksumAndMovesBoth) {
  configure(vendor_job("path = 'in/*.csv', checksum = '.sha256', after = 'move', settle = '0s'"));
  server.put("in/1.csv", two_people);
  server.put("in/1.csv.sha256", two_people_sha256);
  server.put("in/2.csv", one_person);
  project.run();
  EXPECT_EQ(project.db("SELECT count(*) FROM people"), (Table{{"2"}}));
  EXPECT_EQ(server.list("in"), (Names{"2.csv", "done"}));
  EXPECT_EQ(server.list("in/done"), (Names{"1.csv", "1.csv.sha256"}));
}

}  // namespace
}  // namespace sluice::test
