#include <map>

#include "formats/workbook_file.h"
#include "support/mysql/mysql_database.h"
#include "whole_files/fixture.h"

namespace sluice::test {
namespace {

using Parts = std::map<std::string, std::string>;

TEST_F(WholeFiles, MemberOfAZipIsReadUnlessTheZipIsUnsound) {
  extract("path = 'a.zip', member = 'set/people.csv'");
  const std::string zip = zip_of({{"other.csv", cut}, {"set/People.csv", two}});
  put("a.zip", zip);
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  for (const size_t size : {size_t{0}, zip.size() / 3, zip.size() - 30}) {
    put("a.zip", zip.substr(0, size));
    EXPECT_CONTAINS(failure(), "damaged or cut short");
  }
  // The CRC is in the part's descriptor and in the directory.
  std::string wrong = zip_of({{"set/people.csv", cut}});
  wrong[wrong.find("PK\7\10") + 4] ^= 1;
  wrong[wrong.find("PK\1\2") + 16] ^= 1;
  put("a.zip", wrong);
  EXPECT_CONTAINS(failure(), "CRC");
  put("a.zip", zip_of({{"other.csv", cut}}));
  EXPECT_CONTAINS(failure(), "has no member \"set/people.csv\". It holds other.csv");
  put("a.zip", zip_of({{"set/people.csv", cut}, {"set/PEOPLE.csv", two}}));
  EXPECT_CONTAINS(failure(), "several members");
  put("a.zip", zip_of({{"set/people.csv", std::string(65 << 20, '\n')}}));
  EXPECT_CONTAINS(failure(), "inflates to more than");
  EXPECT_EQ(count(), "2");
}

TEST_F(WholeFiles, ManifestSaysEachTimeWhetherAbsenceIsADelete) {
  extract("path = 'people.csv', manifest = 'manifest.csv'");
  const auto night = [&](const std::string& row, const std::string& content) {
    put("manifest.csv", "name,value\n" + row + "\n");
    put("people.csv", content);
    return run();
  };
  EXPECT_EQ(night("people.csv,full", two).outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(night("people.csv,delta", cut).outcome(), "loaded +0 ~0 -0");
  EXPECT_EQ(night("people.csv,absent", "").outcome(), "loaded +0 ~0 -0");
  EXPECT_CONTAINS(night("pets.csv,full", cut).json("/error"), "does not say");
  EXPECT_CONTAINS(night("people.csv,some", cut).json("/error"), "manifest.csv:2");
  EXPECT_CONTAINS(night("people.csv,full\npeople,delta", cut).json("/error"), "listed twice");
  EXPECT_EQ(night("people.csv,full", cut).outcome(), "loaded +0 ~0 -1");
}

TEST_F(WholeFiles, WhatABulkFileFailedToLoadOutlastsTheDeltaAfterIt) {
  extract("path = 'in/*.zip', member = 'people.csv', manifest = 'manifest.csv', settle = '0s'");
  db("CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT)");
  db("CREATE TRIGGER refuse BEFORE INSERT ON people WHEN new.id = '2' BEGIN SELECT RAISE(ABORT, 'no'); END");
  put("in/1.zip", zip_of({{"manifest.csv", "a,b\nfile.people,bulk\n"}, {"people.csv", two}}));
  EXPECT_EQ(run().exit, 4);
  db("DROP TRIGGER refuse");
  put("in/2.zip", zip_of({{"manifest.csv", "a,b\nfile.people,delta\n"}, {"people.csv", "id,name\n3,Cy\n"}}));
  EXPECT_EQ(run().outcome(), "loaded +2 ~0 -0");
  // With no file waiting, nothing is deleted.
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -0");
  put("in/3.zip", zip_of({{"manifest.csv", "a,b\nfile.people,bulk\n"}, {"people.csv", cut}}));
  EXPECT_EQ(run().outcome(), "loaded +0 ~0 -2");
}

class OneRoster : public WholeFiles {
 protected:
  void SetUp() override {
    environment = {{"ONEROSTER_FOLDER", folder / "config/data"}, {"ROSTER_DB", folder / "config/db.sqlite"}};
    ASSERT_EQ(sluice("init --template oneroster-csv").exit, 0);
    folder.write("config/db.sqlite", "");
  }

  /// Sends these rows of each file, and calls the other files absent.
  Ended send(const std::string& mode, const Parts& rows) {
    Parts parts{{"manifest.csv", "propertyName,value\r\nmanifest.version,1.0\r\n"}};
    for (const auto& [name, header] : headers) {
      parts["manifest.csv"] += "file." + name + "," + (rows.contains(name) ? mode : "absent") + "\r\n";
      if (rows.contains(name))
        parts[name + ".csv"] = "sourcedId,status,dateLastModified," + header + "\r\n" + rows.at(name);
    }
    put("oneroster.zip", zip_of(parts));
    return run("orgs");
  }

  void check_three_nights(const std::function<Table(const std::string&)>& ask) {
    ASSERT_EQ(run("create_tables").exit, 0);
    Parts bulk{{"orgs", "o2,,,High,school,,o1\no1,,,District,district,,\n"},
               {"academicSessions", "y,,,2027,schoolYear,2026-08-01,2027-07-31,,2027\n"},
               {"courses", "k,,,y,Algebra,,09,o2,,\n"},
               {"classes", "c,,,Algebra 1,09,k,,scheduled,,o2,y,,,\n"},
               {"users", "u1,,,true,o2,student,ann,,Ann,Lee,,,,pw\nu2,,,true,o2,student,bo,,Bo,Li,,,,pw\n"},
               {"enrollments", "e1,,,c,o2,u1,student,false,,\ne2,,,c,o2,u2,student,,2026-09-01,\n"}};
    const Ended first = send("bulk", bulk);
    ASSERT_EQ(first.exit, 0) << first.all();
    const std::string users = "SELECT sourcedId FROM users ORDER BY 1";
    const std::string enrollments = "SELECT sourcedId FROM enrollments ORDER BY 1";

    const Ended second =
        send("delta",
             {{"users", "u2,tobedeleted,2027-01-08,,,,,,,,,,,\nu3,active,2027-01-08,true,o2,student,cy,,Cy,Wu,,,,\n"},
              {"enrollments", "e2,tobedeleted,2027-01-08,,,,,,,\ne3,active,2027-01-08,c,o2,u3,student,,,\n"}});
    EXPECT_EQ(second.exit, 0) << second.all();
    EXPECT_EQ(ask(users), (Table{{"u1"}, {"u3"}}));
    EXPECT_EQ(ask(enrollments), (Table{{"e1"}, {"e3"}}));
    EXPECT_EQ(ask("SELECT title FROM classes"), (Table{{"Algebra 1"}}));

    const Ended third = send("bulk", bulk);
    EXPECT_EQ(third.outcome(), "loaded +0 ~0 -0") << third.all();
    EXPECT_EQ(ask(users), (Table{{"u1"}, {"u2"}}));
    EXPECT_EQ(ask(enrollments), (Table{{"e1"}, {"e2"}}));

    EXPECT_EQ(send("delta", {{"enrollments", "e9,active,2027-01-09,c,o2,nobody,student,,,\n"}}).exit, 4);
    EXPECT_EQ(ask(enrollments), (Table{{"e1"}, {"e2"}}));
  }

  Parts headers{
      {"orgs", "name,type,identifier,parentSourcedId"},
      {"academicSessions", "title,type,startDate,endDate,parentSourcedId,schoolYear"},
      {"courses", "schoolYearSourcedId,title,courseCode,grades,orgSourcedId,subjects,subjectCodes"},
      {"classes",
       "title,grades,courseSourcedId,classCode,classType,location,schoolSourcedId,termSourcedIds,subjects,"
       "subjectCodes,periods"},
      {"users",
       "enabledUser,orgSourcedIds,role,username,userIds,givenName,familyName,middleName,identifier,email,password"},
      {"enrollments", "classSourcedId,schoolSourcedId,userSourcedId,role,primary,beginDate,endDate"}};
};

TEST_F(OneRoster, BulkAndDeltaNightsReachSqlite) {
  check_three_nights([&](const std::string& statement) { return db(statement); });
}

TEST_F(OneRoster, BulkAndDeltaNightsReachMysql) {
  const MysqlDatabase database;
  folder.write(
      "config/agents.toml",
      "[agents.sis]\ntype = 'files'\nroot = 'data'\n[agents.roster]\ntype = 'mysql'\nurl = '" + database.url() + "'");
  check_three_nights([&](const std::string& statement) { return query(*database.connect(), statement); });
}

TEST_F(OneRoster, Version12HasItsRolesInAFileOfTheirOwn) {
  ASSERT_EQ(run("create_tables").exit, 0);
  headers["users"] = "enabledUser,username,userIds,givenName,familyName,identifier,email,primaryOrgSourcedId";
  headers["roles"] = "userSourcedId,roleType,role,beginDate,endDate,orgSourcedId,userProfileSourcedId";
  const Parts first{{"orgs", "o,,,High,school,,\n"}, {"users", "u,,,true,ann,,Ann,Lee,,,o\n"}};
  EXPECT_EQ(send("bulk", first).exit, 0);
  EXPECT_EQ(send("bulk", {{"roles", "r,,,u,primary,teacher,,,o,\n"}}).exit, 0);
  EXPECT_EQ(db("SELECT roles.role, users.role FROM users JOIN roles ON userSourcedId = users.sourcedId", 2),
            (Table{{"teacher", std::nullopt}}));
}

}  // namespace
}  // namespace sluice::test
