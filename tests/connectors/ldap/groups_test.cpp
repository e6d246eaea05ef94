#include "connectors/ldap/fixture.h"

namespace sluice::test {
namespace {

class LdapGroups : public DirectoryTest {
 protected:
  LdapGroups() {
    apply("dn: cn=art,ou=groups,BASE\nobjectClass: groupOfNames\nmember:\n");
    for (const std::string login : {"a", "b", "c"})
      add_person("uid=" + login + ",ou=people,BASE", "employeeNumber: " + login + "1\n");
  }

  void use_rows(const std::string& more = "") const {
    set_up(job("people", "'class', 'id'") +
           "dn = 'cn={{class}},ou=groups,BASE'\nmember = 'UID={{login}}, ou=People,BASE'\n" + more);
  }

  void use_template(const std::string& name) {
    ASSERT_EQ(sluice("init --template " + name).exit, 0);
    environment = {{"SDS_FOLDER", folder / "config/data"},
                   {"LDAP_URL", fmt::format("ldap://127.0.0.1:{}", server().port())},
                   {"LDAP_BIND_DN", "cn=admin,dc=example,dc=org"},
                   {"LDAP_PASSWORD", LdapServer::password()},
                   {"LDAP_BASE", base}};
  }

  Ended enrol(const std::string& rows) { return load("class,id,login\n" + rows); }

  void add_by_hand(const std::string& group, const std::string& login) const {
    apply(fmt::format("dn: cn={},ou=groups,BASE\nchangetype: modify\nadd: member\nmember: uid={},ou=people,BASE\n",
                      group, login));
  }

  [[nodiscard]] std::string members(const std::string& group = "art") const {
    std::string text = held("(cn=" + group + ")", "member");
    for (const char* part : {"uid=", ",ou=people,BASE", ",ou=People,BASE"}) replace_all(text, part, "");
    return text;
  }
};

TEST_F(LdapGroups, RowsAddAndRemoveSingleMembers) {
  use_rows();
  EXPECT_EQ(enrol("art,a1,a\n").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(members(), "a");
  add_by_hand("art", "c");
  EXPECT_EQ(enrol("art,b1,b\n").outcome(), "loaded +1 ~0 -1");
  EXPECT_EQ(members(), "b | c");
  EXPECT_EQ(sluice("drift people").exit, 0);
  replace("cn=art,ou=groups,BASE", "member", "uid=c,ou=people,BASE");
  EXPECT_NE(sluice("drift people").exit, 0);
  EXPECT_EQ(sluice("drift people --repair --yes").exit, 0);
  EXPECT_EQ(members(), "b | c");
}

TEST_F(LdapGroups, LastMemberCanLeave) {
  use_rows();
  enrol("art,a1,a\n");
  EXPECT_EQ(enrol("").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(held("(cn=art)", "cn"), "art");
  EXPECT_EQ(members(), "");
}

TEST_F(LdapGroups, RejectsRowsThatNameNothingOrAnotherPerson) {
  use_rows("member_filter = '(employeeNumber={{id}})'\n");
  const Ended ended = enrol("art,a1,a\nart,*,b\nart,z1,z\nlatin,a1,a\n");
  EXPECT_EQ(ended.json("/loads/0/rejected"), "3");
  for (const char* part : {"does not match", "member does not exist", "group does not exist"})
    EXPECT_CONTAINS(ended.err, part);
  EXPECT_EQ(members(), "a");
}

TEST_F(LdapGroups, RenamedMembersAreFollowed) {
  use_rows();
  enrol("art,a1,a\nart,b1,b\n");
  move("uid=b,ou=people,BASE", "uid=d", "ou=people,BASE");
  move("uid=a,ou=people,BASE", "uid=b", "ou=people,BASE");
  EXPECT_EQ(enrol("art,a1,b\nart,b1,d\n").outcome(), "loaded +0 ~2 -0");
  EXPECT_EQ(members(), "b | d");

  // As a server that keeps references in step would leave it.
  move("uid=d,ou=people,BASE", "uid=e", "ou=people,BASE");
  replace("cn=art,ou=groups,BASE", "member", "uid=e,ou=people,BASE\nmember: uid=b,ou=people,BASE");
  EXPECT_EQ(enrol("art,a1,b\n").outcome(), "loaded +0 ~0 -1");
  EXPECT_EQ(members(), "b");
}

TEST_F(LdapGroups, ListOfMembersLeavesThoseOfOthers) {
  set_up(job("people", "'class'", "baseline = 'destination'") +
         "dn = 'cn={{class}},ou=groups,BASE'\nobject_classes = ['groupOfNames']\n"
         "attributes = { member = 'uid={{logins}},ou=people,BASE' }\n");
  add_by_hand("art", "c");
  EXPECT_EQ(load("class,logins\nart,\"[\"\"a\"\",\"\"b\"\"]\"\nlatin,[]\n").outcome(), "loaded +1 ~1 -0");
  EXPECT_EQ(members(), "a | b | c");
  EXPECT_EQ(load("class,logins\nart,b\nlatin,a\n").exit, 0);
  EXPECT_EQ(members() + ", " + members("latin"), "b | c, a");
  EXPECT_EQ(sluice("drift people").exit, 0);
  EXPECT_EQ(load("class,logins\n").exit, 0);
  EXPECT_EQ(members() + ", " + members("latin"), "c, ");
}

TEST_F(LdapGroups, TemplateLoadsSchoolDataSyncAsOneFamily) {
  use_template("sds-ldap");
  const auto deliver = [&](const std::string& users, const std::string& enrolments) {
    write("users.csv",
          "sourcedId,username,givenName,familyName,password\n1,Ann@school.test,Ann,Ash,ann-secret\n" + users);
    write("classes.csv", "sourcedId,orgSourcedId,title\n7,1,Art\n");
    write("enrollments.csv", "classSourcedId,userSourcedId,role\n7,1,student\n" + enrolments);
    return run("accounts");
  };
  const Ended first = deliver("2,bob@school.test,Bob,Bell,bob-secret\n", "7,2,student\n7,2,aide\n");
  ASSERT_EQ(first.exit, 0) << first.all();
  EXPECT_EQ(members("7"), "ann@school.test | bob@school.test");
  EXPECT_TRUE(can_bind("uid=bob@school.test,ou=people,BASE", "bob-secret"));
  EXPECT_LACKS(first.all() + sluice("changes accounts").all(), "-secret");

  EXPECT_EQ(deliver("2,rob@school.test,Rob,Bell,bob-secret\n", "7,2,student\n").exit, 0);
  EXPECT_EQ(members("7"), "ann@school.test | rob@school.test");
  EXPECT_EQ(deliver("", "").exit, 0);
  EXPECT_EQ(members("7"), "ann@school.test");
  EXPECT_FALSE(can_bind("uid=rob@school.test,ou=people,BASE", "bob-secret"));
}

TEST_F(LdapGroups, ClassicTemplateKeepsStudentsAndTeachersApart) {
  use_template("sds-classic-ldap");
  write("Student.csv", "SIS ID,School SIS ID,First Name,Last Name,Username,Password\n1,9,Ann,Ash,AAsh,ann-secret\n");
  write("Teacher.csv", "SIS ID,School SIS ID,Username\n1,9,BBell\n");
  write("Section.csv", "SIS ID,School SIS ID,Section Name\n7,9,Art\n");
  for (const char* name : {"StudentEnrollment.csv", "TeacherRoster.csv"}) write(name, "Section SIS ID,SIS ID\n7,1\n");
  const Ended ended = run("accounts");
  ASSERT_EQ(ended.exit, 0) << ended.all();
  EXPECT_EQ(members("7"), "aash | bbell");
  EXPECT_EQ(held("(employeeType=student)", "cn"), "Ann Ash");
  EXPECT_TRUE(can_bind("uid=aash,ou=people,BASE", "ann-secret"));
  EXPECT_LACKS(sluice("changes accounts").all(), "-secret");
}

}  // namespace
}  // namespace sluice::test
