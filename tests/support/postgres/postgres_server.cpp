#include "support/postgres/postgres_server.h"

#include <filesystem>
#include <thread>

#include "base/clock.h"
#include "sql/postgres.h"
#include "support/http/certificates.h"

namespace sluice::test {

PostgresServer::PostgresServer() {
  namespace fs = std::filesystem;
  const TempFolder& home = daemon_.folder();
  home.write("password", password());
  for (const std::string name : {"localhost.pem", "localhost.key"}) {
    fs::copy_file(tls_file(name), home / name);
    fs::permissions(home / name, fs::perms::owner_read);
  }
  const std::string programs = server_file("usr/lib/postgresql/15/bin/");
  // SCRAM is slow by design, and tests connect often.
  daemon_.prepare(
      {programs + "initdb", "-Ddata", "-Usluice", "--pwfile=password", "-Amd5", "-EUTF8", "--locale=C", "--no-sync"});
  daemon_.start({programs + "postgres", "-Ddata", "-h127.0.0.1", fmt::format("-p{}", port()), "-k" + folder(),
                 "--fsync=off", "--jit=off", "--autovacuum=off", "--deadlock_timeout=100ms", "--ssl=on",
                 "--ssl_cert_file=../localhost.pem", "--ssl_key_file=../localhost.key", "--timezone=Asia/Kathmandu",
                 "--datestyle=German", "--intervalstyle=sql_standard", "--extra_float_digits=-3",
                 "--bytea_output=escape", "--standard_conforming_strings=off"});
  // The port opens before the server takes clients.
  sql::PostgresUrl first = sql::PostgresUrl::parse(Secret(url()));
  first.database = "postgres";
  for (const Stopwatch stopwatch;; std::this_thread::sleep_for(Milliseconds(10))) {
    try {
      sql::open_postgres(first, {})->execute("CREATE DATABASE sluice");
      return;
    } catch (const sql::SqlError&) {
      if (stopwatch.elapsed() > std::chrono::seconds(30)) throw;
    }
  }
}

std::string PostgresServer::url_at(const std::string& host, int port) {
  return fmt::format("postgres://sluice:{}@{}:{}/sluice", password(), host, port);
}

std::string PostgresServer::agent_keys(int port) {
  return fmt::format("type = 'postgres'\nurl = '{}'\n", url_at("127.0.0.1", port));
}

std::unique_ptr<sql::Connection> PostgresServer::connect() const {
  return sql::open_postgres(sql::PostgresUrl::parse(Secret(url())), {});
}

std::unique_ptr<sql::Connection> PostgresServer::start_afresh() const {
  auto connection = connect();
  connection->execute(
      "DO $$ DECLARE name text; BEGIN "
      "PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'sluice' AND pid <> pg_backend_pid(); "
      "FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)' LOOP "
      "EXECUTE format('DROP SCHEMA %I CASCADE', name); END LOOP; "
      "CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC; END $$");
  return connection;
}

}  // namespace sluice::test
