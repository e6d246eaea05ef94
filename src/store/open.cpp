#include "store/open.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/file.h"
#include "sql/connect.h"
#include "store/migrations.h"

namespace sluice::store {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> sqlite_path(const std::string& url) {
  constexpr std::string_view scheme = "sqlite:";
  if (url.starts_with(scheme) && url.size() > scheme.size()) return url.substr(scheme.size());
  if (url.starts_with("mysql://")) return std::nullopt;
  fail<UsageError>("the store must be sqlite:PATH or mysql://user:password@host:port/database");
}

/// Baselines hold people's records, so only the owner may read the file. SQLite gives its side files the same mode.
void create_private_file(const fs::path& path) {
  if (fs::exists(path)) return;
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) fail("cannot create the store's folder {}: {}", path.parent_path().string(), error.message());
  const File created(path, O_WRONLY | O_CREAT, 0600);
  // The default folder lies beside a config that is kept in git.
  if (path.parent_path().filename() == ".sluice")
    File(path.parent_path() / ".gitignore", O_WRONLY | O_CREAT | O_TRUNC).write("*\n");
}

std::unique_ptr<sql::Connection> connect_sqlite(const std::string& path) {
  auto connection = sql::open_sqlite(path, {.access = sql::SqliteOptions::Access::create, .lock_wait = lease_time});
  connection->execute("PRAGMA synchronous = FULL");
  // Debian's build overwrites freed pages, which doubles the writing when a baseline is replaced.
  connection->query("PRAGMA secure_delete = FAST")->next();
  // While a worker keeps the store open, the log's file would otherwise stay as large as it has ever been.
  connection->query("PRAGMA journal_size_limit = 67108864")->next();
  return connection;
}

ConnectionPool::Open mysql_connector(const std::string& url, std::chrono::seconds reply_wait) {
  return [parsed = sql::MysqlUrl::parse(Secret(url)), reply_wait] {
    auto connection = sql::open_mysql(parsed, {.idle_limit = lease_time, .reply_wait = reply_wait});
    // If its sessions went on waiting, those of a silent process would each get a row in turn, and keep it for a lease.
    connection->execute("SET SESSION innodb_lock_wait_timeout = 2");
    return connection;
  };
}

}  // namespace

Connect connector(const std::string& url, const ServerUse& use) {
  if (const auto path = sqlite_path(url)) {
    create_private_file(*path);
    return [path = *path] { return connect_sqlite(path); };
  }
  Connect connect = mysql_connector(url, use.reply_wait);
  connect.prompt = mysql_connector(url, std::min(use.reply_wait, lease_time / 5));
  connect.pool_size = use.connections;
  return connect;
}

void migrate(const std::string& url) {
  Database unhurried(connector(url, {.reply_wait = std::chrono::hours(1)}));
  migrate(unhurried);
}

std::unique_ptr<Database> open(const std::string& url) {
  auto database = std::make_unique<Database>(connector(url));
  if (database->get(stored_version) < latest_version()) migrate(url);
  return database;
}

std::unique_ptr<Database> open_for_reading(const std::string& url) {
  if (const auto path = sqlite_path(url); !path || fs::exists(*path)) {
    auto database = std::make_unique<Database>(connector(url));
    const int version = database->get(stored_version);
    if (version >= latest_version()) return database;
    if (version != 0)
      fail("the store has format {}, and this release needs {}. Run `sluice migrate`.", version, latest_version());
  }
  return std::make_unique<Database>([] {
    auto connection = connect_sqlite(":memory:");
    apply_migrations(*connection);
    return connection;
  });
}

}  // namespace sluice::store
