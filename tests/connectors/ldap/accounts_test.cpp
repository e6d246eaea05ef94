#include "connectors/ldap/fixture.h"
#include "net/tls.h"

namespace sluice::test {
namespace {

constexpr const char* ann = "uid=ann,ou=people,BASE";

class LdapAccounts : public DirectoryTest {
 protected:
  LdapAccounts() { use(); }

  void use(const std::string& more = "", const std::string& key = "'id'") const {
    set_up(job("people", key, "sensitive = ['password']") +
           "columns = ['*', 'password']\ndn = 'uid={{login}},ou={{unit}},BASE'\nobject_classes = ['inetOrgPerson']\n"
           "create_only = { userPassword = '{{password}}' }\n"
           "attributes = { employeeNumber = '{{id}}', cn = 'Dr {{name}}', sn = '{{name}}', mail = '{{mail}}' }\n" +
           more);
  }

  Ended sync(const std::string& rows) { return load("id,login,unit,name,mail,password\n" + rows); }
  Ended sync_ann() { return sync("1,ann,people,Ash,a@x,first-secret\n"); }
};

TEST_F(LdapAccounts, ModifiesOnlyWhatChanged) {
  ASSERT_EQ(sync_ann().outcome(), "loaded +1 ~0 -0");
  replace(ann, "mail", "own@x");
  replace(ann, "userPassword", "chosen");
  EXPECT_EQ(sync("1,ann,people,Birch,a@x,second-secret\n").outcome(), "loaded +0 ~1 -0");
  EXPECT_EQ(held("(uid=ann)", "cn"), "Dr Birch");
  EXPECT_EQ(held("(uid=ann)", "mail"), "own@x");
  EXPECT_EQ(sync("1,ann,people,Birch,,second-secret\n").exit, 0);
  EXPECT_EQ(held("(uid=ann)", "mail"), "");
  EXPECT_EQ(sluice("resync people").exit, 0);
  EXPECT_TRUE(can_bind(ann, "chosen"));
}

TEST_F(LdapAccounts, RenamesAndMovesTheSameEntry) {
  sync_ann();
  const std::string id = held("(uid=ann)", "entryUUID");
  EXPECT_EQ(sync("1,\"Lee, Jo+x=\\ \",groups,Ash,a@x,p\n").exit, 0);
  EXPECT_EQ(held("(entryUUID=" + id + ")", "dn"), R"(uid=Lee\2C Jo\2Bx\3D\5C\20,ou=groups,BASE)");
  EXPECT_EQ(sluice("drift people").exit, 0);
  EXPECT_EQ(sync("1,ann,PEOPLE,Ash,a@x,p\n").exit, 0);
  EXPECT_EQ(sync("1,Ann,people,Ash,a@x,p\n").exit, 0);
  EXPECT_EQ(held("(entryUUID=" + id + ")", "uid"), "Ann");
}

TEST_F(LdapAccounts, RefusedUpdateTakesItsRenameBack) {
  sync_ann();
  const Ended refused = sync("1,anne,people,,a@x,first-secret\n2,bob,people,Bell,b@x,other-secret\n");
  EXPECT_EQ(refused.exit, 4);
  EXPECT_EQ(refused.json("/loads/0/rejected"), "1");
  EXPECT_LACKS(refused.all(), "-secret");
  EXPECT_EQ(held("(sn=*)", "uid"), "ann | bob");
}

TEST_F(LdapAccounts, DisablesAndThenEnablesTheSameAccount) {
  sync_ann();
  replace(ann, "userPassword", "chosen");
  EXPECT_EQ(sync("").outcome(), "loaded +0 ~0 -1");
  EXPECT_FALSE(can_bind(ann, "chosen"));
  const std::string wrapped = net::from_base64(held("(uid=ann)", "userPassword").substr(2));
  ASSERT_TRUE(wrapped.starts_with("{CRYPT}!"));
  EXPECT_FALSE(can_bind(ann, wrapped));
  EXPECT_FALSE(can_bind(ann, wrapped.substr(wrapped.find('!'))));
  EXPECT_EQ(sync("1,anne,people,Birch,a@x,first-secret\n").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(held("(sn=*)", "uid"), "anne");
  EXPECT_TRUE(can_bind("uid=anne,ou=people,BASE", "chosen"));
}

TEST_F(LdapAccounts, AccountThatWasLockedByHandStaysLocked) {
  sync_ann();
  replace(ann, "pwdAccountLockedTime", "000001010000Z");
  for (const char* way : {"", "disable = { pwdAccountLockedTime = '000001010000Z' }\n"}) {
    use(way);
    EXPECT_EQ(sluice("resync people").exit, 0);
    EXPECT_EQ(sluice("drift people").exit, 0);
    EXPECT_EQ(sync("").exit, 0);
    EXPECT_EQ(sync_ann().exit, 0);
    EXPECT_EQ(held("(uid=ann)", "pwdAccountLockedTime"), "000001010000Z") << way;
  }
  set_up(job("people", "'id'") +
         "dn = 'uid={{login}},ou={{unit}},BASE'\nobject_classes = ['inetOrgPerson']\n"
         "columns = ['id', 'login', 'unit']\nattributes = { employeeNumber = '{{id}}', userPassword = 'new' }\n");
  EXPECT_CONTAINS(sluice("resync people").err, "would unlock it");
}

TEST_F(LdapAccounts, PlainestLoadIsKnownByItsDn) {
  set_up(job("people", "'id'") +
         "dn = 'uid={{id}},ou=people,BASE'\nobject_classes = ['inetOrgPerson']\n"
         "attributes = { cn = '{{name}}', sn = '{{name}}' }\n");
  EXPECT_EQ(load("id,name\n1,Ash\n2,Bell\n").outcome(), "loaded +2 ~0 -0");
  EXPECT_EQ(load("id,name\n1,Birch\n").outcome(), "loaded +0 ~1 -1");
  EXPECT_EQ(load("id,name\n1,Birch\n2,Cole\n").outcome(), "loaded +1 ~0 -0");
  EXPECT_EQ(held("(sn=*)", "sn"), "Birch | Cole");
  EXPECT_EQ(held("(sn=*)", "userPassword"), "");
}

TEST_F(LdapAccounts, PasswordThatCannotBeReadIsNotLost) {
  agent = LdapServer::agent_keys(server().port(), "blind");
  use();
  sync_ann();
  EXPECT_CONTAINS(sync("").err, "may not read its userPassword");
  EXPECT_TRUE(can_bind(ann, "first-secret"));
}

TEST_F(LdapAccounts, OtherWaysToRetireAnEntry) {
  use("disable = { employeeType = 'left' }\n");
  sync_ann();
  replace(ann, "description", "Plays chess");
  sync("");
  EXPECT_EQ(held("(uid=ann)", "employeeType"), "left");
  EXPECT_EQ(held("(uid=ann)", "description"), "Disabled by Sluice | Plays chess");
  sync_ann();
  EXPECT_EQ(held("(uid=ann)", "employeeType"), "");
  EXPECT_EQ(held("(uid=ann)", "description"), "Plays chess");
  use("on_delete = 'ignore'\n");
  EXPECT_EQ(sync("").exit, 0);
  EXPECT_TRUE(can_bind(ann, "first-secret"));
  add_person("uid=other,ou=people,BASE");
  use("on_delete = 'delete'\n");
  EXPECT_EQ(sync("").exit, 0);
  EXPECT_EQ(held("(sn=*)", "uid"), "other");
}

TEST_F(LdapAccounts, AnotherPersonsEntryIsNotTakenOver) {
  add_person(ann, "employeeNumber: 99\nuserPassword: theirs\n");
  EXPECT_CONTAINS(sync_ann().err, "another entry has its DN");
  EXPECT_EQ(sync("1,bob,people,Ash,a@x,p\n").exit, 0);
  EXPECT_EQ(sync_ann().exit, 4);
  EXPECT_EQ(sync("").exit, 0);
  EXPECT_EQ(held("(uid=ann)", "sn"), "Other");
  EXPECT_TRUE(can_bind(ann, "theirs"));
}

TEST_F(LdapAccounts, LoginAloneProvesNoOwnership) {
  add_person(ann, "userPassword: theirs\n");
  use("", "'login'");
  EXPECT_CONTAINS(sync_ann().err, "may be another person's");
  EXPECT_EQ(held("(uid=ann)", "sn"), "Other");
  use("existing = 'update'\n", "'login'");
  EXPECT_EQ(sync_ann().exit, 0);
  EXPECT_EQ(held("(uid=ann)", "sn"), "Ash");
  EXPECT_TRUE(can_bind(ann, "theirs"));
}

TEST_F(LdapAccounts, KeysThatCollideOverwriteNothing) {
  const Ended ended = sync("1,ann,people,Ash,,p\n2,ANN,people,Bell,,p\nab,cy,people,Cole,,p\nAb,di,people,Dunn,,p\n");
  EXPECT_EQ(ended.outcome(), "partial +2 ~0 -0");
  EXPECT_EQ(held("(sn=*)", "sn"), "Ash | Cole");
}

TEST_F(LdapAccounts, RespeltKeyKeepsItsAccount) {
  sync("ab,ann,people,Ash,,secret\n");
  EXPECT_EQ(sync("Ab,ann,people,Ash,,secret\n").exit, 0);
  EXPECT_EQ(held("(uid=ann)", "employeeNumber"), "Ab");
  EXPECT_TRUE(can_bind(ann, "secret"));
}

TEST_F(LdapAccounts, FollowsAnEntryThatWasMovedByHand) {
  sync_ann();
  const std::string moved = fmt::format("uid=moved{},ou=people,dc=example,dc=org", base.substr(3, base.find(',') - 3));
  move(ann, moved.substr(0, moved.find(',')), "ou=people,dc=example,dc=org");
  add_person(ann, "userPassword: theirs\n");
  EXPECT_EQ(sync("1,ann,people,Birch,a@x,p\n").exit, 0);
  EXPECT_CONTAINS(server().search(moved, "(sn=*)", {"sn"}), "sn: Birch");
  EXPECT_EQ(sync("").exit, 0);
  EXPECT_FALSE(can_bind(moved, "first-secret"));
  EXPECT_TRUE(can_bind(ann, "theirs"));
}

TEST_F(LdapAccounts, FindsManyEntriesByKeyWithOrWithoutASizeLimit) {
  const auto everyone = [](const std::string& prefix) {
    std::string rows;
    for (int id = 0; id < 150; ++id) rows += fmt::format("{0},{1}{0},people,N,,p\n", id, prefix);
    return rows;
  };
  ASSERT_EQ(sync(everyone("a")).exit, 0);
  for (const std::string account : {"admin", "limited"}) {
    agent = LdapServer::agent_keys(server().port(), account);
    use();
    EXPECT_EQ(sync("").exit, 0);
    EXPECT_EQ(sync(everyone(account)).outcome(), "loaded +150 ~0 -0");
    EXPECT_EQ(held("(employeeNumber=149)", "uid"), account + "149");
  }
}

TEST_F(LdapAccounts, DriftIsFoundAndRepaired) {
  sync("1,ann,people,Ash,a@x,p\n2,bob,people,Bell,,p\n3,cy,people,Cole,,p\n4,di,people,Dunn,,p\n");
  add_person("uid=other,ou=people,BASE", "employeeNumber: 9\n");
  EXPECT_EQ(sluice("drift people").exit, 0);
  replace(ann, "mail", "edited@x");
  replace("uid=bob,ou=people,BASE", "cn", "Bobby");
  move("uid=cy,ou=people,BASE", "uid=cy", "ou=groups,BASE");
  apply("dn: uid=di,ou=people,BASE\nchangetype: delete\n");
  const Ended drift = sluice("drift people");
  for (const char* part : {"edited@x", "in the directory"}) EXPECT_CONTAINS(drift.out, part);
  EXPECT_EQ(sluice("drift people --repair --yes").exit, 0);
  EXPECT_EQ(sluice("drift people").exit, 0);
  EXPECT_EQ(held("(sn=*)", "cn"), "Dr Ash | Dr Bell | Dr Cole | Dr Dunn | Other");
  EXPECT_EQ(held("(uid=cy)", "dn"), "uid=cy,ou=people,BASE");
}

TEST_F(LdapAccounts, AdoptsEntriesWithoutResettingPasswords) {
  add_person(ann, "userPassword: theirs\n");
  add_person("uid=other,ou=people,BASE");
  use("baseline = 'destination'\n", "'login'");
  EXPECT_EQ(sync("1,ann,people,Ash,a@x,p\n2,bob,people,Bell,,p\n").outcome(), "loaded +1 ~1 -0");
  EXPECT_EQ(held("(sn=*)", "cn"), "Dr Ash | Dr Bell | Other");
  EXPECT_TRUE(can_bind(ann, "theirs"));
}

TEST_F(LdapAccounts, PupilWhoChangesLoadKeepsTheAccount) {
  const auto school = [](const std::string& unit) {
    return fmt::format("name = '{0}'\nwhere = \"unit = '{0}'\"\nbase = 'BASE'\ndn = 'uid={{{{login}}}},ou={0},BASE'\n",
                       unit) +
           "object_classes = ['inetOrgPerson']\ncreate_only = { userPassword = 'secret' }\n"
           "attributes = { employeeNumber = '{{id}}', cn = '{{name}}', sn = '{{name}}' }\n";
  };
  set_up(job("people", "'id'") + school("people") + "[[jobs.people.loads]]\nagent = 'dir'\n" + school("groups"));
  for (const std::string unit : {"people", "groups", "people"}) {
    EXPECT_EQ(sync("1,ann," + unit + ",Ash,,\n").exit, 0);
    EXPECT_EQ(held("(sn=*)", "uid"), "ann");
    EXPECT_TRUE(can_bind("uid=ann,ou=" + unit + ",BASE", "secret"));
  }
}

TEST_F(LdapAccounts, TakesBackWhatAnExtractGave) {
  add_person(ann, "mail: z@x\nmail: a@x\njpegPhoto:: /wAB\n");
  const std::string keys =
      "dn = 'uid={{uid}},ou=groups,BASE'\nobject_classes = ['inetOrgPerson']\nlists = ['mail']\n"
      "columns = ['uid', 'cn', 'sn', 'mail', 'jpegPhoto']\n";
  set_up(
      "[jobs.copy]\nkey = ['uid']\n[jobs.copy.extract]\nagent = 'dir'\nbase = 'ou=people,BASE'\ndepth = 'one'\n"
      "attributes = ['uid', 'cn', 'sn', 'mail', 'jpegPhoto']\n[[jobs.copy.loads]]\nagent = 'dir'\n" +
      keys + job("people", "'uid'") + keys);
  EXPECT_EQ(run("copy").exit, 0);
  EXPECT_EQ(load("uid,cn,sn,mail,jpegPhoto\nbob,B,B,\"[\"\"a@x\"\",\"\"z@x\"\"]\",/wAB\ncy,C,C,,no!\n").exit, 4);
  EXPECT_EQ(held("(&(mail=a@x)(mail=z@x))", "jpegPhoto"), ": /wAB | : /wAB | : /wAB");
}

TEST_F(LdapAccounts, ValidationFindsUnsafeLoads) {
  const auto fault = [&](const std::string& keys) {
    set_up(job("people", "'id'") + "dn = 'uid={{login}},BASE'\nobject_classes = ['account']\n" + keys);
    return sluice("validate").all();
  };
  EXPECT_CONTAINS(fault("attributes = { cn = '{{name}}' }\n"), "known by its key");
  EXPECT_CONTAINS(fault("attributes = { cn = 'id' }\n"), "write \"{{id}}\"");
  EXPECT_CONTAINS(fault("attributes = { cn = '{{id}}', userPassword = '{{pin}}' }\n"), "`sensitive`");
  EXPECT_CONTAINS(fault("filter = '(a=b))'\n"), "one LDAP filter");
}

}  // namespace
}  // namespace sluice::test
