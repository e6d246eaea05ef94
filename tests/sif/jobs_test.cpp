#include "sif_agent.h"

namespace sluice::test {
namespace {

class SifJobs : public ::testing::Test {
 protected:
  void serve_load(const std::string& keys) {
    zone.serve(student_agent("Lib") + people_job() +
               "[[jobs.people.loads]]\nagent = 'zone'\ntopic = 'StudentPersonal'\n" + keys);
    lib.subscribe();
  }

  std::string run(const std::string& rows) {
    zone.write("people.csv", "id,name,grade\n" + rows);
    return zone.run().outcome();
  }

  /// The SIF_EventObject's Action, and all that follows it.
  std::string next_event() {
    const std::string data = inside(lib.take(), "SIF_ObjectData");
    const size_t start = data.find("Action=");
    return start == std::string::npos ? "" : data.substr(start, data.rfind('<') - start);
  }

  static std::string event_of(const std::string& action, const std::string& content) {
    // The MD5 of "StudentPersonal:7".
    return fmt::format(R"(Action="{}"><StudentPersonal RefId="75D52A664BC282EE7EDD684B4B5DD3D3">{}</StudentPersonal>)",
                       action, content);
  }

  Installation zone;
  SifAgent lib{zone, "Lib", "2.0r1", "http://www.sifinfo.org/au/infrastructure/2.x"};
};

TEST_F(SifJobs, ChangesGoOutByPathsWithAStableRefId) {
  serve_load(R"toml([jobs.people.loads.sif.paths]
    id = "LocalId"
    name = "Name[@Type='04']/LastName"
    grade = "MostRecent/GradeLevel/Code"
    [[jobs.people.steps]]
    type = "derive"
    set = { grade = "nullif(grade, '')" })toml");
  EXPECT_EQ(run("7,\"Zoë <&>\n\",\n"), "loaded +1 ~0 -0");
  EXPECT_CONTAINS(lib.pull(), fmt::format(R"(<SIF_Message xmlns="{}")", lib.space));
  EXPECT_CONTAINS(lib.pull(), R"(Version="2.0r1")");
  EXPECT_EQ(
      next_event(),
      event_of("Add", R"(<LocalId>7</LocalId><Name Type="04"><LastName>Zoë &lt;&amp;&gt;&#10;</LastName></Name>)"));
  EXPECT_EQ(run("7,Ann,\n"), "loaded +0 ~1 -0");
  EXPECT_EQ(next_event(),
            event_of("Change", R"(<LocalId>7</LocalId><Name Type="04"><LastName>Ann</LastName></Name>)"
                               R"(<MostRecent><GradeLevel><Code xsi:nil="true"/></GradeLevel></MostRecent>)"));
  EXPECT_EQ(run("8,Bo,1\n9,a\x01z,1\n"), "partial +1 ~0 -1");
  const Texts events{next_event(), next_event(), next_event()};
  EXPECT_CONTAINS(events[0] + events[1], event_of("Delete", "<LocalId>7</LocalId>"));
  EXPECT_EQ(events[2], "");
}

TEST_F(SifJobs, ChangesGoOutByATemplate) {
  serve_load(
      R"(sif.template = '<StudentPersonal RefId="{{RefId}}">{{#grade}}<G>{{grade}}</G>{{/grade}}<N>{{{name}}}</N></StudentPersonal>')");
  EXPECT_EQ(run("7,</N><x>,\n"), "loaded +1 ~0 -0");
  EXPECT_EQ(next_event(), event_of("Add", "<N>&lt;/N&gt;&lt;x&gt;</N>"));
}

TEST_F(SifJobs, ChangesWithNoMappingGoOutByTheirColumns) {
  serve_load("");
  EXPECT_EQ(run("7,Ann,8\n"), "loaded +1 ~0 -0");
  EXPECT_EQ(next_event(), event_of("Add", "<id>7</id><name>Ann</name><grade>8</grade>"));
  EXPECT_EQ(next_event(), "");
}

TEST_F(SifJobs, PartialChangeKeepsWhatItOmits) {
  zone.serve(student_agent("Lib") + R"([jobs.people]
    key = ["id"]
    [jobs.people.extract]
    agent = "zone"
    topic = "StudentPersonal"
    sif.paths = { id = "LocalId", name = "Name[@Type='04']/LastName", phone = "Phones/Phone/Number" }
    )" + table_load());
  EXPECT_EQ(lib.join(), "0");
  const auto load = [&] {
    const Ended ended = zone.run();
    EXPECT_EQ(ended.exit, 0) << ended.all();
    return zone.db("SELECT id, name, coalesce(phone, '-') FROM people ORDER BY id", 3);
  };
  const std::string phone = "<Phones><Phone><Number>555</Number></Phone></Phones>";
  lib.event(
      student("<LocalId>7</LocalId><Name Type='02'><LastName>Old</LastName></Name>"
              "<Name Type='04'><LastName>Zoë</LastName></Name>"));
  lib.event(student("<LocalId>8</LocalId><Name Type='04'><LastName>Bo</LastName></Name>" + phone, 'B'));
  EXPECT_EQ(load(), (Table{{"7", "Zoë", "-"}, {"8", "Bo", "555"}}));
  lib.event(student(phone), "Change");
  lib.event(student("<Phones xsi:nil='true'/>", 'B'), "Change");
  EXPECT_EQ(load(), (Table{{"7", "Zoë", "555"}, {"8", "Bo", "-"}}));

  // Of these two it has never heard, so it cannot know what they leave out.
  zone.db("INSERT INTO people (id, name) VALUES ('9', 'Cy')");
  lib.event(student("<LocalId>9</LocalId>" + phone, 'C'), "Change");
  lib.event(student("", 'D'), "Delete");
  lib.event(student(""), "Delete");
  EXPECT_EQ(load(), (Table{{"8", "Bo", "-"}, {"9", "Cy", "-"}}));

  // A run that fails has seen the change of key, and must leave it to the next.
  lib.event(student("<LocalId>80</LocalId>", 'B'), "Change");
  lib.event(student("<LocalId>81</LocalId>", 'B'), "Change");
  zone.db("ALTER TABLE people RENAME COLUMN name TO lost");
  EXPECT_EQ(zone.run().exit, 1);
  zone.db("ALTER TABLE people RENAME COLUMN lost TO name");
  EXPECT_EQ(load(), (Table{{"81", "Bo", "-"}, {"9", "Cy", "-"}}));
  lib.event(student("<LocalId>8</LocalId><Name Type='04'><LastName>Di</LastName></Name>", 'E'));
  lib.event(student(phone, 'B'), "Change");
  EXPECT_EQ(load(), (Table{{"8", "Di", "-"}, {"81", "Bo", "555"}, {"9", "Cy", "-"}}));
}

}  // namespace
}  // namespace sluice::test
