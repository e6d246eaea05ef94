#include "sql/postgres.h"

#include <cstdlib>
#include <filesystem>
#include <future>

#include "base/random.h"
#include "base/text.h"
#include "connectors/tables/fixture.h"
#include "net/listener.h"
#include "support/http/certificates.h"

namespace sluice::connectors {
namespace {

class Postgres : public DatabaseTest {
 protected:
  Postgres() : DatabaseTest(sql::Dialect::postgres) {}

  void create() { run("CREATE TABLE t (id int PRIMARY KEY, name text)"); }
  Table all() { return select("SELECT * FROM t ORDER BY 1"); }

  std::string check_with(const std::string& url) {
    agent_settings = "url = '" + url + "'";
    std::string found;
    const std::string error = test::error_of([&] { found = agent()->check(); });
    EXPECT_LACKS(error, test::PostgresServer::password());
    return found.empty() ? error : found;
  }

  /// Makes an account that may use table t and nothing else, and gives it to the agent.
  void use_plain_account() {
    const std::string user = "u" + random_suffix();
    run("SET password_encryption = 'scram-sha-256'");
    db->execute("CREATE USER " + user + " PASSWORD ?", {test::PostgresServer::password()});
    run("GRANT SELECT, INSERT, UPDATE, DELETE ON t TO " + user);
    replace_all(agent_settings, "//sluice:", "//" + user + ":");
  }

  /// Of the backend, once there is one.
  std::string waiting_for(const std::string& event) {
    const std::string query = "SELECT pid FROM pg_stat_activity WHERE wait_event = '" + event + "'";
    wait_until([&] { return !select(query).empty(); });
    return select(query).at(0).at(0).value();
  }
};

TEST(PostgresUrl, ChoosesTlsByHostOrByOption) {
  const auto parse = [](const std::string& url) { return sql::PostgresUrl::parse(Secret(url)); };
  for (const auto& [url, mode] : std::map<std::string, std::string>{{"postgresql://u@db/d", "verify-full"},
                                                                    {"postgres://u@[::1]/d", "disable"},
                                                                    {"postgres://u@/d?host=/run/pg", "disable"},
                                                                    {"postgres://u@db/d?tls=required", "require"},
                                                                    {"postgres://u@db/d?sslmode=prefer", "prefer"}}) {
    EXPECT_EQ(parse(url).options.at("sslmode"), mode) << url;
  }
  EXPECT_EQ(parse("postgres://ann@%2Frun%2Fpg:5433").place(), "/run/pg/.s.PGSQL.5433/ann");
  EXPECT_FAILS(parse("postgres://u@db/d?sslmode=requir"), "verify-full");
  EXPECT_FAILS(parse("postgres://u@db/d?sslmode=require&tls=off"), "Remove one");
  EXPECT_FAILS(parse("postgres://u@db/d?service=x"), "unknown option");
  EXPECT_FAILS(parse("postgres://u@a,b/d"), "not a name");
}

TEST_F(Postgres, TlsIsVerifiedAsTheUrlSays) {
  const test::PostgresServer& own = postgres_server();
  const std::string authority = test::tls_file("ca.pem");
  EXPECT_LACKS(check_with(own.url()), "TLS");
  EXPECT_CONTAINS(check_with(own.url("localhost") + "?ca=" + authority), "over TLS");
  EXPECT_CONTAINS(check_with(own.url() + "?sslmode=require"), "over TLS");
  EXPECT_CONTAINS(check_with(own.url() + "?sslmode=verify-ca&sslrootcert=" + authority), "over TLS");
  EXPECT_CONTAINS(check_with(own.url() + "?ca=" + authority), "does not match host name");
  EXPECT_CONTAINS(check_with(own.url("localhost") + "?tls=verify"), "certificate");
  EXPECT_CONTAINS(check_with(own.url("") + "?socket=" + own.folder()), "PostgreSQL 15");
}

TEST_F(Postgres, VariablesAndPasswordFileChangeNothing) {
  folder.write("pgpass", "*:*:*:*:" + test::PostgresServer::password());
  std::filesystem::permissions(folder / "pgpass", std::filesystem::perms::owner_read);
  const std::map<std::string, std::string> variables{{"PGPASSWORD", test::PostgresServer::password()},
                                                     {"PGPASSFILE", folder / "pgpass"},
                                                     {"PGHOSTADDR", "no address"},
                                                     {"PGSSLMODE", "verify-full"},
                                                     {"PGOPTIONS", "-c no_such_setting=1"},
                                                     {"PGTARGETSESSIONATTRS", "standby"}};
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::string url = postgres_server().url();
  EXPECT_CONTAINS(check_with(url), "PostgreSQL 15");
  replace_all(url, ":" + test::PostgresServer::password(), "");
  EXPECT_CONTAINS(check_with(url), "no password");
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
}

TEST_F(Postgres, SilentServerTimesOutOrIsLeftAtAStop) {
  const net::Listener silent("127.0.0.1:0");
  agent_settings += "\ntimeout = '1s'";
  EXPECT_FAILS(extract("query = 'SELECT pg_sleep(60)'"), "timed out");
  agent_settings = "url = 'postgres://u@" + silent.address() + "/d'\ntimeout = '1s'";
  EXPECT_FAILS(agent()->check(), "timed out");
  const std::stop_source stop;
  request.run.oversight.stop = stop.get_token();
  stop.request_stop();
  EXPECT_FAILS(extract("table = 't'"), "told to stop");
}

TEST_F(Postgres, BackendEndedAtRow980FailsTheExtract) {
  for (const std::string ending : {"pg_cancel_backend", "pg_terminate_backend"}) {
    const auto source = extract(
        "query = 'SELECT id, repeat(md5(id::text), 9), CASE id WHEN 980 THEN pg_sleep(20) END "
        "FROM generate_series(1, 1000) AS id'");
    auto error = std::async(std::launch::async, [&] { return test::error_of([&] { test::drain(*source); }); });
    run("SELECT " + ending + "(" + waiting_for("PgSleep") + ")");
    EXPECT_CONTAINS(error.get(), "the query broke off after 9");
  }
}

TEST_F(Postgres, EndlessQueryStreamsAndCanBeLeft) {
  const auto source = extract("query = 'SELECT generate_series(1, 1000000000000) AS id'");
  EXPECT_GT(source->next()().rows(), 1000);
}

TEST_F(Postgres, TableThatIsBeingRefilledNeverLooksEmpty) {
  create();
  const auto filler = connect();
  filler->begin();
  filler->execute("TRUNCATE t");
  filler->execute("INSERT INTO t VALUES (1, 'Ann')");
  auto rows = std::async(std::launch::async, [&] { return test::drain(*extract("table = 't'")); });
  waiting_for("relation");
  filler->commit();
  EXPECT_EQ(rows.get(), (Table{{"1", "Ann"}}));
}

TEST_F(Postgres, QueryCannotWriteThroughAFunction) {
  create();
  run("CREATE FUNCTION sneak() RETURNS int AS 'INSERT INTO t VALUES (1) RETURNING id' LANGUAGE sql");
  EXPECT_FAILS(test::drain(*extract("query = 'SELECT sneak()'")), "read-only");
}

TEST_F(Postgres, QueryKeepsCastsQuotesOperatorsAndSlices) {
  arguments = {{"k", {.text = "a"}}, {"n", {Argument::Type::number, "2"}}};
  const std::string query =
      R"(SELECT :n::text AS a, $$:x ' ?$$ AS b, $q$ $$ :x $q$ AS c, E'\':x' AS d, '\' AS e, /* /* :x */ :x */
         j ? :k AS f, j ?| ARRAY[:k] AS g, (ARRAY[1, 2, 3])[2:m] AS h, :k IS NULL AS i
         FROM (SELECT '{"a": 1}'::jsonb AS j, 3 AS m) AS s)";
  EXPECT_EQ(test::drain(*extract("query = '''" + query + "'''")),
            (Table{{"2", ":x ' ?", " $$ :x ", "':x", "\\", "true", "true", "{2,3}", "false"}}));
  EXPECT_FAILS(extract("query = 'SELECT $1'"), "stands for no value");
}

TEST_F(Postgres, ErrorsQuoteNoValues) {
  run("CREATE TABLE t (id int PRIMARY KEY CHECK (id <> 2), name uuid[], extra text DEFAULT 'hush')");
  const Reasons reasons = insert({{"1", "{hush}"}, {"2", "{}"}});
  EXPECT_CONTAINS(reasons.at(0), "column name: invalid input syntax for type uuid");
  EXPECT_LACKS(reasons.at(0) + reasons.at(1), "hush");
  EXPECT_LACKS(test::error_of([&] { test::drain(*extract("query = \"SELECT 'hush'::text::int\"")); }), "hush");
}

TEST_F(Postgres, DeferredConstraintsRefuseSingleRecords) {
  run("CREATE TABLE t (id int PRIMARY KEY, name int REFERENCES t DEFERRABLE INITIALLY DEFERRED)");
  Table rows;
  for (int id = 0; id < 100; ++id) rows.push_back({std::to_string(id), id == 57 ? "999" : "0"});
  const Reasons reasons = insert(rows);
  EXPECT_TRUE(reasons.size() == 1 && reasons.contains(57));
  EXPECT_EQ(remove({{"0", "0"}, {"1", "0"}}).size(), 1);
  request.layout.key = {};
  EXPECT_EQ(insert({{"100", "999"}, {"101", "0"}}).size(), 1);
  EXPECT_EQ(all().size(), 99);
}

TEST_F(Postgres, RecordThatATriggerRefusesOrDropsIsRejected) {
  create();
  run("CREATE FUNCTION veto() RETURNS trigger AS $$ BEGIN IF NEW.name = 'loud' THEN RAISE 'no %', NEW.id; END IF; "
      "IF NEW.name = 'quiet' OR NEW = OLD THEN RETURN NULL; END IF; RETURN NEW; END $$ LANGUAGE plpgsql");
  run("CREATE TRIGGER veto BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION veto()");
  const Reasons reasons = insert({{"1", "Ann"}, {"2", "loud"}, {"3", "quiet"}});
  EXPECT_CONTAINS(reasons.at(1), "a trigger or procedure answered: no 2");
  EXPECT_CONTAINS(reasons.at(2), "passed it over");
  EXPECT_EQ(update({{"1", "Ann"}}), Reasons{});
  EXPECT_EQ(update({{"1", "quiet"}}).size(), 1);
  EXPECT_EQ(all(), (Table{{"1", "Ann"}}));
}

TEST_F(Postgres, PartitionedTableWithAnIdentityInAnotherSchema) {
  run(R"(CREATE SCHEMA "Lms")");
  run(R"(CREATE TABLE "Lms"."Users" ("Id" int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "Name" text,
         n int GENERATED ALWAYS AS IDENTITY) PARTITION BY RANGE ("Id"))");
  run(R"(CREATE TABLE low PARTITION OF "Lms"."Users" FOR VALUES FROM (0) TO (10))");
  settings = "table = 'Lms.Users'";
  EXPECT_CONTAINS(insert({{"7", "Ann"}, {"8", "Bo"}, {"10", "Cy"}}).at(2), "no partition");
  EXPECT_EQ(update({{"7", "Anne"}}), Reasons{});
  EXPECT_EQ(remove({{"8", "Bo"}}), Reasons{});
  EXPECT_EQ(select(R"(SELECT "Id", "Name" FROM low)"), (Table{{"7", "Anne"}}));
  EXPECT_EQ(test::drain(*extract(settings)).size(), 1);
  use_columns({"id", "n"});
  EXPECT_FAILS(open(), "generated always");
}

TEST_F(Postgres, NameInAnotherCaseMakesNoSecondTable) {
  run("CREATE TABLE Users (id text PRIMARY KEY, name text)");
  settings = "table = 'Users'\ncreate = true";
  EXPECT_FAILS(open(), "letter case");
  EXPECT_FAILS(extract("table = 'public.Users'"), "letter case");
}

TEST_F(Postgres, SearchPathInTheUrlIsPartOfThePlace) {
  const std::string spelt_out = destination("table = 'north.t'")->place();
  agent_settings = fmt::format("url = '{}?options=-c%20search_path%3Dnorth'", postgres_server().url());
  EXPECT_EQ(destination()->place(), spelt_out);
}

TEST_F(Postgres, BatchOfUpdatesDoesNotReadTheWholeTable) {
  create();
  run("INSERT INTO t SELECT n, repeat('x', 100) FROM generate_series(1, 30000) AS n");
  run("ANALYZE t");
  // It fires in the load's own session, which counts its scans.
  run("CREATE FUNCTION no_scan() RETURNS trigger AS $$ BEGIN IF pg_stat_get_xact_numscans(TG_RELID) > 0 THEN "
      "RAISE EXCEPTION 'scanned'; END IF; RETURN NULL; END $$ LANGUAGE plpgsql");
  run("CREATE TRIGGER no_scan AFTER UPDATE ON t EXECUTE FUNCTION no_scan()");
  Table rows;
  for (int id = 1; id < 30000; id += 50) rows.push_back({std::to_string(id), "new"});
  EXPECT_EQ(update(rows).size(), 0);
}

TEST_F(Postgres, PolicyThatMayHideRowsMustBeAllowed) {
  create();
  run("INSERT INTO t VALUES (1, 'seen'), (2, 'hidden')");
  run("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
  run("CREATE POLICY own ON t USING (name = 'seen')");
  use_plain_account();
  EXPECT_FAILS(extract("table = 't'"), "row_security = true");
  EXPECT_FAILS(remove({{"2", "hidden"}}), "row_security = true");
  agent_settings += "\nrow_security = true";
  EXPECT_EQ(test::drain(*extract("table = 't'")), (Table{{"1", "seen"}}));
  EXPECT_EQ(insert({{"2", "seen"}, {"3", "seen"}, {"4", "hidden"}}).size(), 2);
  EXPECT_EQ(all(), (Table{{"1", "seen"}, {"2", "hidden"}, {"3", "seen"}}));
}

TEST_F(Postgres, AccountThatCannotCreateIsToldWhatToRunAndNeedsNoLedgerForStatements) {
  create();
  use_plain_account();
  request.layout.key = {};
  EXPECT_FAILS(open(), "CREATE TABLE IF NOT EXISTS");
  settings = "sql = 'INSERT INTO t VALUES (:id, :name)'";
  EXPECT_EQ(insert({{"1", "Ann"}}), Reasons{});
  EXPECT_EQ(all().size(), 1);
}

}  // namespace
}  // namespace sluice::connectors
