#include "sql/mysql_link.h"

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/statement.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "sql/scan.h"

namespace sluice::sql {
namespace {

using Cause = SqlError::Cause;

bool is_among(int code, std::initializer_list<int> codes) { return std::ranges::find(codes, code) != codes.end(); }

/// A SIGNAL may pick any state and number. This knows it by one that no server uses.
bool is_signal(int code, std::string_view state) {
  constexpr int past_server_errors = 20000;
  return code == 1644 || code >= past_server_errors || state.starts_with("45") ||
         (!state.empty() && state.find_first_of("012347HX") != 0);
}

/// The limit is the server's, each user's, or this user's.
bool is_full(int code) { return is_among(code, {1040, 1203, 1226}); }

Cause cause_of(int code, std::string_view state) {
  constexpr int first_client_error = 2000;
  constexpr int last_client_error = 2999;
  if (is_signal(code, state)) return Cause::bad_data;
  // Lock wait, deadlock, NOWAIT, named-lock deadlock, a row that changed since it was read.
  if (is_among(code, {1205, 1213, 3572, 3058, 1020})) return Cause::conflict;
  if (is_among(code, {1062, 1586})) return Cause::duplicate;
  if (code == 1146) return Cause::missing_table;
  // Shutdown, a killed session, an idle one.
  if (is_among(code, {1053, 1927, 4031}) || is_full(code) || state.starts_with("08") ||
      (code >= first_client_error && code <= last_client_error)) {
    return Cause::disconnected;
  }
  // Faults of a row that lack a standard state: too large, truncated, bad text, no default, bad value, no partition,
  // a value that a function refuses, wrong SRID, CHECK, and three for text that cannot be converted.
  const bool is_data_fault = is_among(code, {1118, 1265, 1300, 1364, 1366, 1411, 1526, 1977, 3643, 3819, 3854, 3988});
  return is_data_fault || state.starts_with("22") || state.starts_with("23") ? Cause::bad_data : Cause::other;
}

::sql::ConnectOptionsMap connector_options(const MysqlUrl& url, const ServerOptions& options) {
  const bool is_ipv6 = url.host.find(':') != std::string::npos;
  const std::string address = fmt::format("tcp://{}:{}", is_ipv6 ? "[" + url.host + "]" : url.host, url.port);
  ::sql::ConnectOptionsMap map;
  map["hostName"] = url.socket.empty() ? address : "unix://" + url.socket;
  map["userName"] = url.user;
  map["password"] = url.password.reveal();
  if (!url.database.empty()) map["schema"] = url.database;
  map["OPT_CHARSET_NAME"] = std::string("utf8mb4");
  map["characterSetResults"] = std::string("utf8mb4");
  map["CLIENT_FOUND_ROWS"] = true;
  map["OPT_RECONNECT"] = false;
  // The connector lets a server ask for any local file unless this is the number 0.
  map["OPT_LOCAL_INFILE"] = 0;
  map["OPT_CONNECT_TIMEOUT"] = static_cast<int>(options.connect_wait.count());
  map["OPT_READ_TIMEOUT"] = static_cast<int>(options.reply_wait.count());
  map["OPT_WRITE_TIMEOUT"] = static_cast<int>(options.reply_wait.count());
  if (url.tls != MysqlUrl::Tls::off) map["sslEnforce"] = true;
  if (url.tls == MysqlUrl::Tls::verify) map["sslVerify"] = true;
  if (!url.ca.empty()) map["sslCA"] = url.ca;
  return map;
}

std::unique_ptr<::sql::Connection> connect(const MysqlUrl& url, const ServerOptions& options) {
  constexpr int tls_error = 2026;
  // The first call is not thread-safe.
  static ::sql::Driver* const driver = [] {
    MysqlSocket::install();
    return get_driver_instance();
  }();
  try {
    ::sql::ConnectOptionsMap map = connector_options(url, options);
    return std::unique_ptr<::sql::Connection>(driver->connect(map));
  } catch (const ::sql::SQLException& error) {
    const std::string_view advice = error.getErrorCode() == tls_error ? ". See the URL's `ca` and `tls` options" : "";
    const std::string message =
        scrub(fmt::format("cannot connect to MySQL {}: {}{}", url.place(), error.what(), advice));
    if (is_full(error.getErrorCode())) throw ServerFull(message);
    throw SqlError(cause_of(error.getErrorCode(), error.getSQLState()), message);
  }
}

}  // namespace

MysqlLink::MysqlLink(const MysqlUrl& url, const ServerOptions& options) : url_(url), connector_(connect(url, options)) {
  // Unless it verifies, the connector falls back to plain text without a word.
  if (url.tls == MysqlUrl::Tls::required && first_row("SHOW SESSION STATUS LIKE 'Ssl_cipher'").at(1).empty()) {
    raise(Cause::other, "the server offers no TLS, which tls=required demands");
  }
  std::vector<std::string> facts;
  socket_.find([&] {
    facts =
        first_row("SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port), VERSION(), @@max_allowed_packet LIMIT 1");
  });
  session_id_ = facts.at(0);
  server_name_ = facts.at(1);
  version_ = facts.at(2);
  packet_limit_ = parse_integer(facts.at(3)).value();
}

MysqlLink::~MysqlLink() = default;

::sql::Connection& MysqlLink::connector() {
  if (lost_) raise(Cause::disconnected, "the connection was lost");
  return *connector_;
}

uint64_t MysqlLink::execute(std::string_view statement) {
  try {
    const std::unique_ptr<::sql::Statement> sent(connector().createStatement());
    if (!sent->execute(::sql::SQLString(statement.data(), statement.size()))) return sent->getUpdateCount();
    // A procedure may give several results, and fail after any of them.
    for (bool has_result = true; has_result; has_result = sent->getMoreResults()) {
      const std::unique_ptr<::sql::ResultSet> unwanted(sent->getResultSet());
    }
    return 0;
  } catch (const ::sql::SQLException& error) {
    raise(error);
  }
}

std::vector<std::vector<std::string>> MysqlLink::all_rows(std::string_view statement) {
  try {
    // A buffered result, unlike a stream, reports its own failure.
    const std::unique_ptr<::sql::Statement> sent(connector().createStatement());
    const std::unique_ptr<::sql::ResultSet> result(sent->executeQuery({statement.data(), statement.size()}));
    std::vector<std::vector<std::string>> rows;
    while (result->next()) {
      std::vector<std::string>& row = rows.emplace_back(result->getMetaData()->getColumnCount());
      for (uint32_t i = 0; i < row.size(); ++i) row[i] = result->getString(i + 1).asStdString();
    }
    return rows;
  } catch (const ::sql::SQLException& error) {
    raise(error);
  }
}

std::vector<std::string> MysqlLink::first_row(std::string_view statement) {
  auto rows = all_rows(statement);
  return rows.empty() ? std::vector<std::string>() : std::move(rows.front());
}

void MysqlLink::raise(const ::sql::SQLException& error) {
  // The client library puts this in place of any error from the server that has one of its own numbers.
  constexpr int malformed_packet = 2027;
  const std::string_view advice =
      error.getErrorCode() == malformed_packet
          ? ". A SIGNAL whose MYSQL_ERRNO is a client's, such as 2001 or 5001, causes this. Leave that unset"
          : "";
  const bool is_raised = is_signal(error.getErrorCode(), error.getSQLState());
  raise(cause_of(error.getErrorCode(), error.getSQLState()),
        fmt::format("{}{}{}", is_raised ? raised_opening : "", error.what(), advice));
}

void MysqlLink::raise(Cause cause, std::string_view message) {
  had_error_ = true;
  lost_ = lost_ || cause == Cause::disconnected;
  // Or our handle would keep the session and its locks alive.
  if (lost_) socket_.cut();
  throw SqlError(cause, scrub(fmt::format("MySQL {}: {}", url_.place(), message)));
}

// The connector reports a killed query, a failed one and a dropped connection as the end of the rows.
void MysqlLink::prove_stream_whole() {
  if (first_row("SHOW COUNT(*) WARNINGS").at(0) == "0") return;
  const bool has_errors = first_row("SHOW COUNT(*) ERRORS").at(0) != "0";
  for (const auto& note : all_rows("SHOW WARNINGS")) {
    const auto code = static_cast<int>(parse_integer(note.at(1)).value_or(0));
    // The server only warns when it cuts a GROUP_CONCAT, drops a value above max_allowed_packet, or stops a query
    // early.
    if (note.at(0) == "Error" || is_among(code, {1260, 1301, 1931}))
      raise(cause_of(code, ""), std::string(is_signal(code, "") ? raised_opening : "") + note.at(2));
  }
  if (has_errors) raise(Cause::other, "the result was cut short");
}

// MariaDB keeps an error until a statement uses a table, and a derived one will do.
void MysqlLink::forget_errors() {
  if (std::exchange(had_error_, false)) execute("DO (SELECT 1 FROM (SELECT 1) AS any_table)");
}

void MysqlLink::interrupt() noexcept {
  had_error_ = true;
  kill_statement(std::chrono::seconds(10));
}

// A server goes on with a statement whose client has gone.
void MysqlLink::abandon() noexcept {
  if (abandoned_.test_and_set()) return;
  socket_.cut();
  try {
    killer_ = std::jthread([this] { kill_statement(std::chrono::seconds(2)); });
  } catch (const std::system_error& error) {
    log::write(log::Level::debug, error.what());
  }
}

void MysqlLink::kill_statement(std::chrono::seconds patience) const noexcept {
  try {
    MysqlLink other(url_, {.reply_wait = patience, .connect_wait = patience});
    // Behind a balancer, the number may be that of a stranger's session on another server.
    if (other.server_name_ == server_name_) other.execute("KILL QUERY " + session_id_);
  } catch (const std::exception& error) {
    log::write(log::Level::debug, error.what());
  }
}

}  // namespace sluice::sql
