#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <utility>

#include "base/text.h"
#include "connectors/remote/fixture.h"

namespace sluice::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Over, Remote, ::testing::Values("sftp", "ftp"), [](const auto& one) { return one.param; });

TEST_P(Remote, ContentOfAnySizeArrivesExactOverOneConnection) {
  for (const size_t size : {0, 1, 131'072, 5'000'001}) {
    std::string content(size, '\0');
    for (size_t at = 0; at < size; ++at) content[at] = static_cast<char>(at * at % 251);
    finished(*transport, "a/b/.tmp", content)->replace("a/b/file");
    EXPECT_TRUE(server.read("a/b/file") == content) << size;
    const auto reader = transport->read("a/b/file");
    EXPECT_TRUE(rest_of(*reader) == content) << size;
    reader->rewind();
    EXPECT_TRUE(rest_of(*reader) == content) << size;
  }
  EXPECT_EQ(connections, 1);
}

TEST_P(Remote, OddNamesStayNames) {
  for (const std::string name : {" a b ", "100%41", "*", "[x]{y}?", "-l", "é;type=a#\"", "~"}) {
    const std::string path = fmt::format("{0}/{0}", name);
    finished(*transport, name + "/.tmp", name)->replace(path);
    EXPECT_EQ(server.read(path), name);
    EXPECT_EQ(transport->list(name), Names{name});
    EXPECT_EQ(rest_of(*transport->read(path)), name);
    transport->remove(path);
    EXPECT_EQ(server.list(name), Names{});
  }
  server.put("kept", "x");
  const std::string two_lines = "gone\r\nDELE kept";
  if (GetParam() == "ftp") {
    EXPECT_FAILS(transport->remove(two_lines), "line break");
  } else {
    finished(*transport, ".tmp", "y")->replace(two_lines);
    EXPECT_EQ(server.read(two_lines), "y");
  }
  EXPECT_TRUE(server.has("kept"));
}

TEST_P(Remote, UploadHasNoRealNameUntilItIsWholeAndASuccessorCanFenceIt) {
  server.put("out", "old");
  auto upload = finished(*transport, ".sluice-1.tmp", "new");
  EXPECT_EQ(server.read("out"), "old");
  EXPECT_EQ(std::ranges::count(transport->list(""), ".sluice-1.tmp"), 1);
  EXPECT_FALSE(upload->add("out"));
  transport->remove(".sluice-1.tmp");
  EXPECT_FAILS(upload->replace("out"), "temporary file was removed");
  finished(*transport, ".sluice-2.tmp", "abandoned");
  EXPECT_EQ(server.list(), Names{"out"});
  EXPECT_EQ(server.read("out"), "old");
}

TEST_P(Remote, DeliveriesThatRaceForANameAreEachPublishedOnce) {
  const auto shared = transport_of(server.agent_keys());
  const Names all{"a", "b", "c", "d"};
  std::vector<std::future<bool>> moves;
  for (const std::string& name : all) finished(*shared, "." + name, name)->keep();
  for (const std::string& name : all)
    moves.push_back(std::async(std::launch::async, [&] { return shared->publish("." + name, "out", "out-" + name); }));
  for (auto& move : moves) EXPECT_TRUE(move.get());
  EXPECT_FALSE(shared->publish(".a", "out", "out-a"));
  Names contents;
  for (const std::string& name : server.list()) contents.push_back(server.read(name));
  std::ranges::sort(contents);
  EXPECT_EQ(contents, all);
  EXPECT_TRUE(server.has("out"));
}

TEST_P(Remote, FileThatChangesUnderTheReaderIsRefused) {
  for (const size_t new_size : {10, 4'000'000, 4'000'001}) {
    server.put("feed", std::string(4'000'000, 'x'));
    std::filesystem::last_write_time(server.path("feed"),
                                     std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
    connectors::Vigil vigil(std::chrono::minutes(1), {});
    const auto session = session_of(server.agent_keys(), vigil);
    bool is_changed = false;
    bool is_whole = false;
    error_of([&] {
      is_whole = session->download("feed", [&](std::string_view) {
        if (!std::exchange(is_changed, true)) std::ofstream(server.path("feed")) << std::string(new_size, 'y');
      });
    });
    EXPECT_TRUE(is_changed);
    EXPECT_FALSE(is_whole) << new_size;
  }
}

/// Cuts this process's newest TCP connection, which over FTP is that of the file and not that of the commands.
void cut_newest_connection() {
  constexpr int most_descriptors = 256;
  for (int number = most_descriptors; number > 2; --number) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(number, reinterpret_cast<sockaddr*>(&peer), &size) != 0 || peer.sin_family != AF_INET) continue;
    shutdown(number, SHUT_RDWR);
    return;
  }
}

TEST_P(Remote, TransferThatIsCutIsRefused) {
  constexpr size_t size = 20'000'000;
  server.put("feed", "");
  std::filesystem::resize_file(server.path("feed"), size);
  connectors::Vigil vigil(std::chrono::seconds(20), {});
  const auto session = session_of(server.agent_keys(), vigil);
  size_t received = 0;
  const auto take = [&](std::string_view bytes) {
    if (std::exchange(received, received + bytes.size()) == 0) cut_newest_connection();
  };
  EXPECT_FAILS(session->download("feed", take), "cannot ");
  EXPECT_GT(received, 0U);
  EXPECT_LT(received, size);
}

TEST_P(Remote, RunFetchesEachVersionOfAFileOnce) {
  const auto of_run = transport->heeding({});
  put("feed", "one", std::chrono::hours(1));
  const auto time = std::filesystem::last_write_time(server.path("feed"));
  EXPECT_EQ(rest_of(*of_run->read("feed")), "one");
  // Only a second transfer could see this.
  server.put("feed", "two");
  std::filesystem::last_write_time(server.path("feed"), time);
  EXPECT_EQ(rest_of(*of_run->read("feed")), "one");
  EXPECT_EQ(rest_of(*transport->heeding({})->read("feed")), "two");
  server.put("feed", "six");
  EXPECT_EQ(rest_of(*of_run->read("feed")), "six");
}

TEST_P(Remote, MissingAndForbiddenAreToldApart) {
  EXPECT_EQ(transport->list("none/deeper"), Names{});
  EXPECT_FALSE(transport->exists("none"));
  transport->remove("none");
  EXPECT_FAILS(transport->read("none"), "no such file");
  server.put("closed/file", "x");
  std::filesystem::permissions(server.path("closed"), std::filesystem::perms::none);
  EXPECT_FAILS(transport->list("closed"), "cannot list");
  std::filesystem::permissions(server.path("closed"), std::filesystem::perms::owner_all);
  EXPECT_FAILS(transport_of(server.agent_keys() + "root = 'nowhere'")->check(), "no folder \"nowhere\"");
}

TEST_P(Remote, SilentServerTimesOut) {
  const Ended ended = check_agent(silent_keys() + "timeout = '200ms'");
  EXPECT_EQ(ended.exit, 1);
  EXPECT_CONTAINS(ended.all(), "agent \"vendor\"");
  EXPECT_CONTAINS(ended.all(), "timed out");
}

TEST_P(Remote, StopEndsAWait) {
  std::stop_source stop;
  const auto waiting = transport_of(silent_keys() + "timeout = '1h'")->heeding(stop.get_token());
  auto error = std::async(std::launch::async, [&] { return error_of([&] { (void)waiting->read("feed"); }); });
  EXPECT_EQ(error.wait_for(Milliseconds(200)), std::future_status::timeout);
  stop.request_stop();
  EXPECT_CONTAINS(error.get(), "told to stop");
}

TEST_P(Remote, WrongPasswordIsRefusedAndNotShown) {
  std::string keys = server.agent_keys();
  replace_all(keys, ServedFolder::password(), "not-the-password");
  const Ended ended = check_agent(keys);
  EXPECT_EQ(ended.exit, 1);
  EXPECT_CONTAINS(ended.all(), "cannot sign in");
  EXPECT_LACKS(ended.all(), "not-the-password");
}

TEST_P(Remote, JobWritesFullAndChangesFilesAndFindsDrift) {
  configure(people_job() + R"(
[[jobs.people.loads]]
agent = 'vendor'
path = 'out/all.csv'
[[jobs.people.loads]]
name = 'changes'
agent = 'vendor'
path = 'out/changes.jsonl.gz'
write = 'changes'
)");
  project.feed(0, 50);
  EXPECT_EQ(project.run().outcome(), "loaded +50 ~0 -0");
  project.feed(1, 51);
  EXPECT_EQ(project.run().outcome(1), "loaded +1 ~0 -1");
  EXPECT_EQ(server.list("out").size(), 3);
  const std::string all = server.read("out/all.csv");
  EXPECT_EQ(std::ranges::count(all, '\n'), 51);
  const std::string in_step = project.sluice("drift people --json").out;
  server.put("out/all.csv", all.substr(0, all.rfind('\n', all.size() - 2) + 1));
  EXPECT_NE(project.sluice("drift people --json").out, in_step);
}

TEST_P(Remote, PatternIsTakenAppendedAndMoved) {
  server.put("in/a.csv", "id\n1\n");
  server.put("in/sub/b.csv", "id\n2\n");
  server.put("in/other.txt", "x");
  std::filesystem::create_directory_symlink(".", server.path("in/loop"));
  configure(R"(
[jobs.people]
extract = { agent = 'vendor', path = 'in/**/*.csv', after = 'move', settle = '0s' }
loads = [{ agent = 'vendor', path = 'out/{{stem}}.jsonl' }]
)");
  const Ended ended = project.run();
  EXPECT_EQ(ended.exit, 0) << ended.all();
  EXPECT_EQ(server.list("out"), (Names{"a.jsonl", "b.jsonl"}));
  EXPECT_EQ(server.read("out/b.jsonl"), "{\"id\":\"2\"}\n");
  EXPECT_EQ(server.list("in"), (Names{"done", "loop", "other.txt", "sub"}));
  EXPECT_TRUE(server.has("in/done/sub/b.csv"));
}

TEST_P(Remote, OldFilesAreRemoved) {
  server.put("out/new.csv", "x");
  server.put("out/old.csv", "x");
  std::filesystem::last_write_time(server.path("out/old.csv"),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::hours(48));
  configure("[jobs.people]\nkind = 'action'\nloads = [{ agent = 'vendor', remove = 'out/*.csv', older_than = '1d' }]");
  EXPECT_EQ(project.run().exit, 0);
  EXPECT_EQ(server.list("out"), Names{"new.csv"});
}

}  // namespace
}  // namespace sluice::test
