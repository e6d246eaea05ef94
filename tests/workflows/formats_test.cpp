#include "support/program/project.h"

namespace sluice::test {
namespace {

std::string job(const std::string& extract, const std::string& steps, const std::string& load,
                const std::string& more = "") {
  return "[jobs.people]\n" + more + "\nextract = { agent = 'files', " + extract + " }\nsteps = [" + steps +
         "]\nloads = [{ agent = 'files', " + load + " }]\n";
}

TEST(Formats, BytesAreForwardedExactlyUnderTheirOwnName) {
  Project project;
  const std::string content = std::string(300'000, '\0') + "\x1F\x8B\xFF";
  project.write("in/a.csv.gz", content);
  project.write("in/empty.dat", "");
  project.configure(
      job("path = 'in/*', format = 'bytes', settle = '0s'", "", "path = 'out/{{stem}}-copy.{{extension}}'"));
  const Ended ended = project.run();
  ASSERT_EQ(ended.exit, 0) << ended.all();
  EXPECT_TRUE(project.read("out/a-copy.csv.gz") == content);
  EXPECT_EQ(project.read("out/empty-copy.dat"), "");
}

TEST(Formats, ListedMemberThatEveryRecordHadCannotVanish) {
  struct Feeds {
    std::string file, all, none, nulls;
  };
  for (const Feeds& feeds :
       {Feeds{"in.json", R"([{"id":1,"mail":"a","nick":"x"},{"id":2,"mail":"b"}])", R"([{"id":1},{"id":2}])",
              R"([{"id":1,"mail":null},{"id":2,"mail":null}])"},
        Feeds{"in.xml", "<a><r id='1'><mail>a</mail><nick>x</nick></r><r id='2'><mail>b</mail></r></a>",
              "<a><r id='1'/><r id='2'/></a>",
              "<a xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'><r id='1'><mail xsi:nil='true'/></r>"
              "<r id='2'><mail xsi:nil='true'/></r></a>"}}) {
    Project project;
    project.configure(job("path = '" + feeds.file + "', columns = ['id', 'mail', 'nick']", "",
                          "path = 'out.csv', write = 'full'", "key = ['id']"));
    const auto run_with = [&](const std::string& content) {
      project.write(feeds.file, content);
      return project.run();
    };
    ASSERT_EQ(run_with(feeds.all).outcome(), "loaded +2 ~0 -0");
    EXPECT_CONTAINS(run_with(feeds.none).json("/error"), "no longer has the column \"mail\".");
    EXPECT_EQ(run_with(feeds.nulls).outcome(), "loaded +0 ~2 -0");
    EXPECT_EQ(run_with(feeds.none).exit, 1);
    EXPECT_EQ(project.sluice("resync people --adopt-columns").exit, 0);
    EXPECT_EQ(project.run().outcome(), "loaded +0 ~0 -0");
  }
}

TEST(Formats, ListedMemberMayBeAbsentFromAllOfADelta) {
  Project project;
  project.configure(job("path = 'in.json', columns = ['id', 'mail'], delta = true", "",
                        "path = 'out.csv', write = 'full'", "key = ['id']"));
  for (const char* content : {R"([{"id":1,"mail":"a"}])", R"([{"id":2}])"}) {
    project.write("in.json", content);
    EXPECT_EQ(project.run().outcome(), "loaded +1 ~0 -0");
  }
}

TEST(Formats, EncodedBytesCanBeDecodedAgain) {
  Project project;
  project.write("in.csv", "id,name,pin\n007,A & B,1234\n");
  project.configure(job("path = 'in.csv'",
                        "{ type = 'encode', format = 'xml', gzip = true }, { type = 'decode', format = 'xml' }",
                        "path = 'out.csv'", "sensitive = ['pin']"));
  const Ended ended = project.run();
  ASSERT_EQ(ended.exit, 0) << ended.all();
  EXPECT_EQ(project.read("out.csv"), "id,name\n007,A & B\n");
}

TEST(Formats, ColumnSurvivesBeingEncodedAndDecoded) {
  for (const std::string format :
       {"'json'", "'csv'", "'xml'", "'fixed', fields = [{ name = 'a', width = 4 }, { name = 'b', width = 2 }]"}) {
    Project project;
    project.write("in.csv", "a,b\n007,\"\"\",\"\né,x\n");
    project.configure(
        job("path = 'in.csv'",
            fmt::format("{{ type = 'encode', column = 'both', format = {0} }}, {{ type = 'derive', set = {{ a = '0', b "
                        "= '0' }} }}, {{ type = 'decode', column = 'both', columns = ['a', 'b'], format = {0} }}",
                        format),
            "path = 'out.csv', columns = ['a', 'b']"));
    const Ended ended = project.run();
    ASSERT_EQ(ended.exit, 0) << ended.all();
    EXPECT_EQ(project.read("out.csv"), project.read("in.csv")) << format;
  }
}

TEST(Formats, ValueWithSeveralRecordsNeedsMany) {
  Project project;
  project.write("in.jsonl", "{\"id\":1,\"v\":null}\n{\"id\":2,\"v\":[{\"n\":5},{\"n\":6}]}\n");
  const auto run = [&](const std::string& keys, const std::string& more = "") {
    project.configure(job("path = 'in.jsonl'",
                          "{ type = 'decode', column = 'v', format = 'json', columns = ['n']" + keys + " }",
                          more.empty() ? "path = 'out.csv', columns = ['id', 'n']" : "path = 'plain.csv'", more));
    return project.run();
  };
  EXPECT_CONTAINS(run("").all(), "in.jsonl:2");
  EXPECT_EQ(run(", many = true").exit, 0);
  EXPECT_EQ(project.read("out.csv"), "id,n\n1,\n2,5\n2,6\n");
  EXPECT_EQ(run(", many = true", "sensitive = ['v']").exit, 0);
  EXPECT_EQ(project.read("plain.csv"), "id\n1\n2\n2\n");
}

TEST(Formats, ChangesAreWrittenAsXml) {
  Project project;
  project.configure(job("path = 'in.csv'", "", "path = '{{run}}.xml', write = 'changes'", "key = ['id']"));
  for (const char* row : {"1,a", "1,b"}) {
    project.write("in.csv", std::string("id,n\n") + row);
    ASSERT_EQ(project.run().exit, 0);
  }
  EXPECT_CONTAINS(project.read("2.xml"),
                  R"(<change op="update"><key><id>1</id></key><before><id>1</id><n>a</n></before>)"
                  "<after><id>1</id><n>b</n></after></change>\n</changes>\n");
}

TEST(Formats, ValidationKnowsWhatSettingsFix) {
  Project project;
  const auto faults = [&](const std::string& extract, const std::string& load) {
    project.configure(job(extract, "", load));
    return project.sluice("validate").all();
  };
  EXPECT_CONTAINS(faults("path = 'in.csv'", "path = 'out.dat'"), "names no format");
  EXPECT_CONTAINS(faults("path = 'in.csv'", "path = 'out.xlsx'"), "can only be read");
  EXPECT_CONTAINS(faults("path = 'in', format = 'fixed'", "path = 'out.csv'"), "needs `fields`");
  EXPECT_CONTAINS(faults("path = 'in.xml', records = '/a/b[1]'", "path = 'out.csv'"), "path of element names");
  EXPECT_CONTAINS(faults("path = 'in', format = 'bytes'", "path = 'out', format = 'csv'"), "is given bytes");
  EXPECT_CONTAINS(faults("path = 'in', format = 'fixed', fields = [{ name = 'id', width = 3 }]",
                         "path = 'out.csv', columns = ['ib']"),
                  "no column \"ib\"");
}

}  // namespace
}  // namespace sluice::test
