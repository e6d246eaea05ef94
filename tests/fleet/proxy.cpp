#include "proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <list>

#include "await.h"
#include "sql/connect.h"

namespace sluice::test {
namespace {

/// How often a thread looks whether its route has changed.
constexpr int glance_ms = 20;
constexpr size_t header_bytes = 4;

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor new_socket() { return Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Both are false if the connection has ended.
bool receive(const Descriptor& from, std::string& bytes) {
  std::array<char, 16384> block{};
  const ssize_t count = recv(from.number(), block.data(), block.size(), 0);
  if (count > 0) bytes.append(block.data(), count);
  return count > 0;
}

bool send_all(const Descriptor& to, std::string_view bytes) {
  return send(to.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

/// A packet is three bytes of length, one of sequence, and its payload. Empty until the first has all arrived.
std::string_view first_packet(std::string_view bytes) {
  if (bytes.size() < header_bytes) return {};
  const auto byte = [&](size_t place) -> size_t { return static_cast<unsigned char>(bytes[place]); };
  const size_t size = header_bytes + (byte(0) | byte(1) << 8 | byte(2) << 16);
  return bytes.size() < size ? std::string_view() : bytes.substr(0, size);
}

/// Empty unless it is a COM_QUERY.
std::string_view statement_in(std::string_view packet) {
  const bool is_query = packet.size() > header_bytes && packet[3] == 0 && packet[header_bytes] == 3;
  return is_query ? packet.substr(header_bytes + 1) : std::string_view();
}

}  // namespace

/// One connection.
class Proxy::Link {
 public:
  Link(Proxy& proxy, size_t route, Descriptor client)
      : proxy_(proxy), number_(route), route_(*proxy.routes_[route]), client_(std::move(client)) {}

  void relay(const std::stop_token& stop) {
    const sockaddr_in address = loopback(proxy_.server_port_);
    if (connect(server_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
    std::array<pollfd, 2> ends{{{client_.number(), POLLIN}, {server_.number(), POLLIN}}};
    const int on = 1;
    for (const pollfd& end : ends) setsockopt(end.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    while (poll(ends.data(), ends.size(), glance_ms) >= 0 && !stop.stop_requested()) {
      if (route_.cuts != cuts_ || route_.is_unplugged) return;
      if (ends[0].revents != 0 && !receive(client_, requests_)) return;
      if (route_.strandings != strandings_) {
        ends[1].fd = -1;
        continue;
      }
      if (!pass_requests() || (ends[1].revents != 0 && !pass_reply())) return;
    }
  }

 private:
  bool pass_requests() {
    for (std::string_view packet; !(packet = first_packet(requests_)).empty(); requests_.erase(0, packet.size())) {
      const std::string_view statement = statement_in(packet);
      if (!route_.is_stalled && !route_.is_hung) meet_trap(statement);
      if (route_.is_hung || (route_.is_stalled && !may_have_locks_)) break;
      const bool ends_transaction = statement == "COMMIT" || statement == "ROLLBACK";
      may_have_locks_ = is_in_transaction_ && !ends_transaction;
      is_in_transaction_ = may_have_locks_ || statement == "START TRANSACTION";
      unanswered_ = {number_, std::chrono::steady_clock::now(), std::string(statement)};
      if (!send_all(server_, packet)) return false;
    }
    return true;
  }

  void meet_trap(std::string_view statement) {
    const std::optional<Fault> fault = proxy_.spring_trap(statement);
    loses_commit_reply_ |= fault == Fault::lose_commit_reply;
    if (!fault || fault == Fault::lose_commit_reply) return;
    (fault == Fault::hang ? route_.is_hung : route_.is_stalled) = true;
    proxy_.report_catch(number_);
  }

  bool pass_reply() {
    std::string reply;
    if (!receive(server_, reply)) return false;
    ++route_.replies;
    const Sighting answered = std::exchange(unanswered_, {});
    const bool is_ok = reply.size() > header_bytes && reply[header_bytes] == 0;
    if (is_ok) proxy_.note(answered);
    if (!loses_commit_reply_ || answered.statement != "COMMIT") return send_all(client_, reply);
    proxy_.report_catch(number_);
    return false;
  }

  Proxy& proxy_;
  const size_t number_;
  Route& route_;
  const int cuts_ = route_.cuts;
  const int strandings_ = route_.strandings;
  const Descriptor client_;
  const Descriptor server_ = new_socket();

  std::string requests_;
  Sighting unanswered_;
  bool is_in_transaction_ = false;
  bool may_have_locks_ = false;
  bool loses_commit_reply_ = false;
};

Proxy::Proxy(const std::string& server, size_t routes, std::vector<std::string> noted)
    : server_port_(sql::MysqlUrl::parse(Secret(server)).port), noted_(std::move(noted)) {
  while (routes_.size() < routes) {
    const int listener = routes_.emplace_back(std::make_unique<Route>(new_socket()))->listener.number();
    const sockaddr_in address = loopback(0);
    if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
      fail_with_errno("listen on", "loopback");
    }
  }
  for (size_t route = 0; route < routes; ++route)
    routes_[route]->acceptor = std::jthread([this, route](const std::stop_token& stop) { accept_links(route, stop); });
}

Proxy::~Proxy() {
  for (const auto& route : routes_) route->acceptor = {};
}

std::string Proxy::url(size_t route, const std::string& database) const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(routes_.at(route)->listener.number(), reinterpret_cast<sockaddr*>(&address), &size);
  return fmt::format("mysql://root@127.0.0.1:{}/{}?tls=off", ntohs(address.sin_port), database);
}

void Proxy::accept_links(size_t route, const std::stop_token& stop) {
  struct Relay {
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };
  std::list<Relay> relays;
  pollfd listener{routes_[route]->listener.number(), POLLIN};
  while (!stop.stop_requested()) {
    relays.remove_if([](const Relay& relay) { return relay.has_ended.load(); });
    if (poll(&listener, 1, glance_ms) <= 0) continue;
    const int client = accept4(listener.fd, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0) continue;
    Relay& relay = relays.emplace_back();
    relay.thread = std::jthread([this, route, client, &relay](const std::stop_token& end) {
      Link(*this, route, Descriptor(client)).relay(end);
      relay.has_ended = true;
    });
  }
}

void Proxy::set_trap(std::vector<std::string> parts, Fault fault) {
  const std::lock_guard lock(mutex_);
  trap_ = std::move(parts);
  fault_ = fault;
  caught_.reset();
}

std::optional<Proxy::Fault> Proxy::spring_trap(std::string_view statement) {
  const std::lock_guard lock(mutex_);
  if (trap_.empty() || !std::ranges::all_of(trap_, [&](const std::string& part) { return has(statement, part); }))
    return std::nullopt;
  trap_.clear();
  return fault_;
}

void Proxy::report_catch(size_t route) {
  const std::lock_guard lock(mutex_);
  caught_ = route;
}

size_t Proxy::await_trap() {
  std::optional<size_t> route;
  await("a statement to meet the trap", [&] {
    const std::lock_guard lock(mutex_);
    return (route = caught_).has_value();
  });
  return *route;
}

void Proxy::cut(size_t route) { ++routes_.at(route)->cuts; }

void Proxy::unplug(size_t route) { routes_.at(route)->is_unplugged = true; }

void Proxy::mend(size_t route) {
  constexpr int replies_to_catch_up = 100;
  Route& mended = *routes_.at(route);
  mended.is_unplugged = false;
  mended.is_stalled = false;
  mended.is_hung = false;
  const int before = mended.replies;
  await("the route to be used again", [&] { return mended.replies > before + replies_to_catch_up; });
}

void Proxy::strand(size_t route) { ++routes_.at(route)->strandings; }

void Proxy::note(const Sighting& sighting) {
  if (std::ranges::none_of(noted_, [&](const std::string& part) { return has(sighting.statement, part); })) return;
  const std::lock_guard lock(mutex_);
  sightings_.insert(std::ranges::upper_bound(sightings_, sighting.sent, {}, &Sighting::sent), sighting);
}

std::vector<Proxy::Sighting> Proxy::sightings() const {
  const std::lock_guard lock(mutex_);
  return sightings_;
}

}  // namespace sluice::test
