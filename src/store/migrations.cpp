#include "store/migrations.h"

#include <array>
#include <span>
#include <thread>

#include "base/text.h"

namespace sluice::store {
namespace {

// MySQL commits each of these by itself, so each must be harmless to repeat. Words in capitals that start with $ are
// replaced for the dialect.
constexpr std::array first_tables{
    R"(CREATE TABLE IF NOT EXISTS sluice_migrations (
         version BIGINT NOT NULL PRIMARY KEY, applied_at BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_leases (
         name $NAME NOT NULL PRIMARY KEY, token BIGINT NOT NULL, expires_at BIGINT NOT NULL,
         host $TEXT NOT NULL, scope $TEXT NOT NULL, pid BIGINT NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_blobs (
         id BIGINT NOT NULL, part BIGINT NOT NULL, piece BIGINT NOT NULL, bytes $BYTES NOT NULL,
         PRIMARY KEY (id, part, piece)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_blob_holders (
         holder $NAME NOT NULL, blob_id BIGINT NOT NULL, PRIMARY KEY (holder, blob_id), UNIQUE (blob_id, holder)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_jobs (
         name $NAME NOT NULL PRIMARY KEY, held_run BIGINT NOT NULL, open_run BIGINT NOT NULL, last_run BIGINT NOT NULL,
         definition BIGINT NOT NULL, source_columns $BYTES NOT NULL, left_out $BYTES NOT NULL,
         checkpoint $BYTES NOT NULL) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_runs (
         id $SERIAL, job $NAME NOT NULL, nonce $NAME NOT NULL, command $NAME NOT NULL, status $NAME NOT NULL,
         started_at BIGINT NOT NULL, finished_at BIGINT NOT NULL, extracted BIGINT NOT NULL, error $TEXT NOT NULL,
         blocked_by BIGINT NOT NULL, decided_by $TEXT NOT NULL, decision_reason $TEXT NOT NULL,
         definition BIGINT NOT NULL, source_columns $BYTES NOT NULL, left_out $BYTES NOT NULL,
         checkpoint $BYTES NOT NULL, UNIQUE (job, id)) $PLAIN)",
    R"(CREATE TABLE IF NOT EXISTS sluice_run_loads (
         run BIGINT NOT NULL, ordinal BIGINT NOT NULL, name $NAME NOT NULL, status $NAME NOT NULL, place $TEXT NOT NULL,
         definition BIGINT NOT NULL, change_set BIGINT NOT NULL, manifest BIGINT NOT NULL,
         first_load BIGINT NOT NULL, baseline BIGINT NOT NULL,
         inserted BIGINT NOT NULL, updated BIGINT NOT NULL, deleted BIGINT NOT NULL, rejected BIGINT NOT NULL,
         released BIGINT NOT NULL, in_doubt BIGINT NOT NULL, error $TEXT NOT NULL, PRIMARY KEY (run, ordinal)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_trips (
         run BIGINT NOT NULL, ordinal BIGINT NOT NULL, load_name $NAME NOT NULL, rule $NAME NOT NULL,
         actual BIGINT NOT NULL, allowed BIGINT NOT NULL, message $TEXT NOT NULL, PRIMARY KEY (run, ordinal)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_baselines (
         job $NAME NOT NULL, load_name $NAME NOT NULL, id BIGINT NOT NULL, place $TEXT NOT NULL,
         place_hash BIGINT NOT NULL, key_columns $BYTES NOT NULL, manifest BIGINT NOT NULL, records BIGINT NOT NULL,
         pending BIGINT NOT NULL, sending BIGINT NOT NULL, day $NAME NOT NULL, day_opening BIGINT NOT NULL,
         day_deletes BIGINT NOT NULL, day_changes BIGINT NOT NULL,
         PRIMARY KEY (job, load_name), UNIQUE (place_hash, job, load_name)) $KEYED)",
    R"(CREATE TABLE IF NOT EXISTS sluice_log (
         id $SERIAL, at BIGINT NOT NULL, level BIGINT NOT NULL, job $NAME NOT NULL, run BIGINT NOT NULL,
         agent $NAME NOT NULL, message $TEXT NOT NULL, UNIQUE (job, id), UNIQUE (run, id)) $PLAIN)",
};

/// Migration N is at index N - 1. A released one is never edited.
constexpr std::array<std::span<const char* const>, 1> migrations{first_tables};

struct Spelling {
  std::string_view word;
  std::string_view sqlite;
  std::string_view mysql;
};

// MySQL's columns are binary so that names compare exactly, and no message is refused for its bytes.
constexpr std::array spellings{
    Spelling{"$NAME", "TEXT", "VARBINARY(255)"},
    Spelling{"$TEXT", "TEXT", "MEDIUMBLOB"},
    Spelling{"$BYTES", "BLOB", "MEDIUMBLOB"},
    Spelling{"$SERIAL", "INTEGER PRIMARY KEY AUTOINCREMENT", "BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY"},
    Spelling{"$KEYED", "WITHOUT ROWID", "ENGINE = InnoDB"},
    Spelling{"$PLAIN", "", "ENGINE = InnoDB"},
};

std::string in_dialect(std::string statement, sql::Dialect dialect) {
  for (const Spelling& spelling : spellings) {
    replace_all(statement, spelling.word, dialect == sql::Dialect::mysql ? spelling.mysql : spelling.sqlite);
  }
  return statement;
}

int64_t scalar(sql::Connection& connection, std::string_view query) {
  return select(connection, query, {}, [](Cursor& row) { return row.integer(); }).at(0);
}

void migrate_mysql(sql::Connection& connection) {
  const std::string lock = "CONCAT('sluice:migrate:', LEFT(IFNULL(DATABASE(), ''), 40))";
  if (scalar(connection, fmt::format("SELECT GET_LOCK({}, 100)", lock)) != 1) {
    fail("another process is still migrating the store. Try again when it has finished.");
  }
  apply_migrations(connection);
  scalar(connection, fmt::format("SELECT RELEASE_LOCK({})", lock));
}

void migrate_sqlite(sql::Connection& connection) {
  // Large pages suit the blobs, which are most of the file.
  connection.execute("PRAGMA page_size = 16384");
  for (const Stopwatch watch;; std::this_thread::sleep_for(Milliseconds(10))) {
    try {
      scalar(connection, "PRAGMA journal_mode = WAL");
      break;
    } catch (const sql::SqlError& error) {
      // SQLite does not wait for this lock by itself.
      if (error.cause() != sql::SqlError::Cause::conflict || watch.elapsed() > lease_time) throw;
    }
  }
  connection.begin();
  apply_migrations(connection);
  connection.commit();
}

}  // namespace

int latest_version() { return static_cast<int>(migrations.size()); }

int stored_version(sql::Connection& connection) {
  const bool set_up =
      scalar(connection, connection.dialect() == sql::Dialect::mysql
                             ? "SELECT COUNT(*) FROM information_schema.tables"
                               " WHERE table_schema = DATABASE() AND table_name = 'sluice_migrations'"
                             : "SELECT COUNT(*) FROM sqlite_schema WHERE name = 'sluice_migrations'") != 0;
  const int64_t version = set_up ? scalar(connection, "SELECT MAX(version) FROM sluice_migrations") : 0;
  if (version > latest_version()) {
    fail("the store has format {}, from a later release; this one knows up to {}. Upgrade Sluice.", version,
         latest_version());
  }
  return static_cast<int>(version);
}

void apply_migrations(sql::Connection& connection) {
  for (int version = stored_version(connection) + 1; version <= latest_version(); ++version) {
    for (const char* statement : migrations.at(version - 1))
      connection.execute(in_dialect(statement, connection.dialect()));
    connection.execute("INSERT INTO sluice_migrations (version, applied_at) VALUES (?, ?)", {version, stored(now())});
  }
}

void migrate(Database& database) {
  database.use([](sql::Connection& connection) {
    if (stored_version(connection) == latest_version()) return;
    connection.dialect() == sql::Dialect::mysql ? migrate_mysql(connection) : migrate_sqlite(connection);
  });
}

}  // namespace sluice::store
