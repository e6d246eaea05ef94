#include "sql/postgres_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <new>
#include <utility>

#include "base/text.h"
#include "sql/postgres_error.h"

namespace sluice::sql {
namespace {

std::string authorities_for(const PostgresUrl& url) {
  if (!url.ca.empty() || url.tls != DatabaseUrl::Tls::verify) return url.ca;
  const char* chosen = std::getenv("SSL_CERT_FILE");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/etc/ssl/certs/ca-certificates.crt";
}

std::map<std::string, std::string> libpq_options(const PostgresUrl& url) {
  std::map<std::string, std::string> options = url.options;
  options.insert({{"host", url.socket.empty() ? url.host : std::filesystem::path(url.socket).parent_path().string()},
                  {"port", std::to_string(url.port)},
                  {"dbname", url.database},
                  {"user", url.user},
                  {"password", url.password.reveal()},
                  {"sslrootcert", authorities_for(url)},
                  {"client_encoding", "UTF8"},
                  {"application_name", "sluice"},
                  {"gssencmode", "disable"},
                  {"keepalives", "1"},
                  {"keepalives_idle", "60"},
                  {"keepalives_interval", "10"},
                  {"keepalives_count", "6"},
                  {"tcp_user_timeout", "0"}});
  // For each of these that is empty, libpq would look in the home folder.
  for (const char* file : {"passfile", "sslrootcert", "sslcert", "sslkey", "sslcrl"}) {
    if (options[file].empty()) options[file] = "/dev/null/none";
  }
  // Whatever else has a value by now has it from a variable or a service file.
  const std::unique_ptr<PQconninfoOption, FreeInLibpq> defaults(libpq().conndefaults());
  for (const PQconninfoOption* one = defaults.get(); one != nullptr && one->keyword != nullptr; ++one) {
    if (one->val != nullptr && std::string_view(one->keyword) != "service") {
      options.emplace(one->keyword, one->compiled == nullptr ? "" : one->compiled);
    }
  }
  return options;
}

/// Only in this form does libpq tell an empty value from none.
std::string connection_string(const PostgresUrl& url) {
  std::string text;
  for (auto& [name, value] : libpq_options(url)) {
    replace_all(value, "\\", "\\\\");
    replace_all(value, "'", "\\'");
    text.append(name).append("='").append(value).append("' ");
  }
  return text;
}

}  // namespace

void forget_libpq_variables() {
  for (const char* name : {"PGSERVICE", "PGTZ", "PGDATESTYLE", "PGGEQO"}) ::unsetenv(name);
}

PostgresLink::PostgresLink(const PostgresUrl& url, const ServerOptions& options, const std::stop_token& stop)
    : place_(url.place()),
      reply_wait_(options.reply_wait),
      connection_(pq_.connect_start(connection_string(url).c_str())) {
  constexpr int oldest_version = 140000;
  if (!connection_) throw std::bad_alloc();
  // Or notices, which may quote values, would go to standard error.
  pq_.set_notice_processor(connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  const auto wait = url.options.find("connect_timeout");
  connect(wait == url.options.end() ? options.connect_wait : std::chrono::seconds(parse_integer(wait->second).value()),
          stop);
  socket_.emplace(::fcntl(pq_.socket(connection_.get()), F_DUPFD_CLOEXEC, 0));
  pq_.setnonblocking(connection_.get(), 1);
  if (pq_.server_version(connection_.get()) < oldest_version) {
    raise(SqlError::Cause::other, "the server must be of version 14 or later");
  }
}

void PostgresLink::connect(Milliseconds patience, const std::stop_token& stop) {
  constexpr Milliseconds glance{50};
  const auto give_up = [&](const std::string& reason) {
    const bool is_about_tls =
        reason.find("SSL") != std::string::npos || reason.find("certificate") != std::string::npos;
    throw SqlError(SqlError::Cause::disconnected,
                   scrub(fmt::format("cannot connect to PostgreSQL {}: {}{}", place_, reason,
                                     is_about_tls ? ". See the URL's `ca` and `tls` options" : "")));
  };
  const Stopwatch stopwatch;
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;) {
    if (state == PGRES_POLLING_FAILED || pq_.status(connection_.get()) == CONNECTION_BAD) give_up(client_error());
    if (stop.stop_requested()) give_up("the work was told to stop");
    if (stopwatch.elapsed() > patience) give_up(fmt::format("timed out after {} s", patience.count() / 1000));
    if (is_ready(state == PGRES_POLLING_READING ? POLLIN : POLLOUT, glance))
      state = pq_.connect_poll(connection_.get());
  }
}

void PostgresLink::send(const std::string& statement) {
  if (lost_) raise(SqlError::Cause::disconnected, "the connection was lost");
  // libpq would send only what precedes it.
  if (statement.find('\0') != std::string::npos) raise(SqlError::Cause::other, "a statement holds a NUL character");
  // Unlike the simple call, this one takes no second statement.
  if (pq_.send_query_params(connection_.get(), statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0) {
    raise(SqlError::Cause::disconnected, client_error());
  }
  pq_.set_single_row_mode(connection_.get());
  flush();
}

void PostgresLink::send_rows(std::string_view rows) {
  constexpr size_t piece_bytes = 64 << 10;
  for (size_t at = 0; at < rows.size(); at += piece_bytes) {
    const std::string_view piece = rows.substr(at, piece_bytes);
    if (pq_.put_copy_data(connection_.get(), piece.data(), static_cast<int>(piece.size())) != 1) {
      raise(SqlError::Cause::disconnected, client_error());
    }
    flush();
  }
  if (pq_.put_copy_end(connection_.get(), nullptr) != 1) raise(SqlError::Cause::disconnected, client_error());
  flush();
}

PostgresResult PostgresLink::receive() {
  PostgresResult result = next_result();
  if (!result) raise(SqlError::Cause::disconnected, "the result was cut short");
  switch (pq_.result_status(result.get())) {
    case PGRES_SINGLE_TUPLE:
    case PGRES_COPY_IN: return result;
    case PGRES_COPY_OUT: raise(SqlError::Cause::disconnected, "a statement cannot COPY to the client");
    case PGRES_FATAL_ERROR: break;
    default:
      // Outside a transaction, the commit comes after the result and may yet fail.
      if (PostgresResult late = next_result()) {
        result = std::move(late);
        break;
      }
      return result;
  }
  const SqlError error = postgres_error(*result);
  if (error.cause() != SqlError::Cause::disconnected) next_result();
  raise(error.cause(), *error.what() == '\0' ? client_error() : error.what());
}

void PostgresLink::discard() noexcept {
  constexpr int most_rows = 1000;
  const Milliseconds usual_wait = std::exchange(reply_wait_, std::chrono::seconds(2));
  const Stopwatch stopwatch;
  try {
    for (int rows = 0; !lost_ && pq_.result_status(receive().get()) == PGRES_SINGLE_TUPLE; ++rows) {
      lost_ = rows == most_rows || stopwatch.elapsed() > reply_wait_;
    }
  } catch (const std::exception&) {
    lost_ = true;
  }
  if (lost_) cut();
  reply_wait_ = usual_wait;
}

void PostgresLink::cut() const noexcept { ::shutdown(socket_->number(), SHUT_RDWR); }

void PostgresLink::raise(SqlError::Cause cause, std::string_view message) {
  lost_ = lost_ || cause == SqlError::Cause::disconnected;
  // Or our handle would keep the session and its locks alive.
  if (lost_) cut();
  throw SqlError(cause, scrub(fmt::format("PostgreSQL {}: {}", place_, message)));
}

bool PostgresLink::is_ready(short events, Milliseconds patience) const {
  pollfd watched{.fd = pq_.socket(connection_.get()), .events = events};
  const auto wait = static_cast<int>(std::min<Milliseconds>(patience, std::chrono::days(24)).count());
  int ready = 0;
  while ((ready = ::poll(&watched, 1, wait)) < 0 && errno == EINTR) {
  }
  return ready > 0;
}

void PostgresLink::exchange(short events) {
  if (pq_.socket(connection_.get()) >= 0 && !is_ready(events, reply_wait_)) {
    raise(SqlError::Cause::disconnected, fmt::format("timed out after {} s", reply_wait_.count() / 1000));
  }
  if (pq_.consume_input(connection_.get()) == 0) raise(SqlError::Cause::disconnected, client_error());
}

void PostgresLink::flush() {
  for (int left = pq_.flush(connection_.get()); left != 0; left = pq_.flush(connection_.get())) {
    if (left < 0) raise(SqlError::Cause::disconnected, client_error());
    exchange(POLLIN | POLLOUT);
  }
}

PostgresResult PostgresLink::next_result() {
  while (pq_.is_busy(connection_.get()) != 0) exchange(POLLIN);
  return PostgresResult(pq_.get_result(connection_.get()));
}

/// Its first line. The rest is advice, or a server's DETAIL.
std::string PostgresLink::client_error() const {
  const std::string_view text = pq_.error_message(connection_.get());
  return text.empty() ? "the connection was lost" : std::string(text.substr(0, text.find('\n')));
}

}  // namespace sluice::sql
