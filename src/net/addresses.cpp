#include "net/addresses.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/ascii.h"
#include "base/host.h"
#include "base/text.h"

namespace sluice::net {
namespace {

constexpr int address_bits = 128;
constexpr int ipv4_bits = 32;

Address mapped(const in_addr& ipv4) {
  Address address{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  std::memcpy(&address[12], &ipv4, sizeof ipv4);
  return address;
}

/// A last label that starts with a digit is a mistyped address, which a resolver would read in its own way.
bool is_host_name(std::string_view text) {
  const std::vector<std::string> labels = split(ascii_lower(text), '.');
  const auto is_label = [](const std::string& label) {
    return !label.empty() && label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
  };
  return !labels.empty() && std::ranges::all_of(labels, is_label) && !is_digit(labels.back().front());
}

std::optional<Address> address_in(const sockaddr* socket) {
  if (socket == nullptr) return std::nullopt;
  if (socket->sa_family == AF_INET) return mapped(reinterpret_cast<const sockaddr_in*>(socket)->sin_addr);
  if (socket->sa_family != AF_INET6) return std::nullopt;
  Address address{};
  std::memcpy(address.data(), &reinterpret_cast<const sockaddr_in6*>(socket)->sin6_addr, address.size());
  return address;
}

/// Takes the quotes, brackets and port from a hop such as "[::1]:80" or 10.1.2.3:80.
std::string bare_address(std::string_view hop) {
  hop = trim(hop);
  if (hop.size() > 1 && hop.starts_with('"') && hop.ends_with('"')) hop = hop.substr(1, hop.size() - 2);
  if (hop.starts_with('[')) return std::string(hop.substr(1, hop.find(']') - 1));
  return std::string(std::ranges::count(hop, ':') == 1 ? hop.substr(0, hop.find(':')) : hop);
}

std::string forwarded_for(const std::string& element) {
  for (const std::string& pair : split(ascii_lower(element), ';')) {
    if (trim(pair).starts_with("for=")) return std::string(trim(pair).substr(4));
  }
  return "unknown";
}

/// The nearest is last.
std::vector<std::string> hops_in(const Request& request, const std::string& header) {
  const std::string value = value_of(request.headers, header);
  if (trim(value).empty()) return {};
  std::vector<std::string> hops = split(value, ',');
  for (std::string& hop : hops) hop = bare_address(header == "forwarded" ? forwarded_for(hop) : hop);
  return hops;
}

}  // namespace

std::optional<Address> parse_ip(std::string_view text) {
  const std::string terminated(text);
  if (terminated.find('\0') != std::string::npos) return std::nullopt;
  if (in_addr ipv4{}; inet_pton(AF_INET, terminated.c_str(), &ipv4) == 1) return mapped(ipv4);
  Address address{};
  return inet_pton(AF_INET6, terminated.c_str(), address.data()) == 1 ? std::optional(address) : std::nullopt;
}

std::string ip_text(const Address& address) {
  std::array<char, INET6_ADDRSTRLEN> written{};
  std::string_view text = inet_ntop(AF_INET6, address.data(), written.data(), written.size());
  if (text.find('.') != std::string_view::npos) take(text, "::ffff:");
  return std::string(text);
}

bool is_own_address(const Address& address) {
  if (is_loopback(ip_text(address))) return true;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (address_in(one->ifa_addr) == address) return true;
  }
  return false;
}

std::vector<Address> look_up(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Address> addresses;
  for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
    if (const std::optional<Address> address = address_in(one->ai_addr)) addresses.push_back(*address);
  }
  return addresses;
}

AddressRule AddressRule::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<Address> start = parse_ip(text.substr(0, slash));
  if (!start && is_host_name(text)) return {.host = ascii_lower(text)};
  const int most = text.find(':') == std::string_view::npos ? ipv4_bits : address_bits;
  const int64_t bits = slash == std::string_view::npos ? most : parse_integer(text.substr(slash + 1)).value_or(-1);
  if (!start || bits < 0 || bits > most)
    fail(R"({} is not a host name, an address or a range such as "10.0.0.0/8".)", quoted_value(text));
  return {.start = *start, .bits = static_cast<int>(bits) + address_bits - most};
}

bool AddressRule::covers(const Address& address) const {
  for (int bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ start[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return host.empty();
}

std::vector<Address> AddressMatcher::addresses_of(const std::string& host) {
  std::unique_lock lock(mutex_);
  if (const auto found = known_.find(host); found != known_.end()) {
    Known& known = found->second;
    if (known.age.elapsed() < std::chrono::seconds(known.addresses.empty() ? 2 : 30)) return known.addresses;
    // Other requests go on with the old addresses while this one waits for the resolver.
    known.age = {};
  }
  lock.unlock();
  std::vector<Address> addresses = look_up(host);
  lock.lock();
  known_[host] = {addresses};
  return addresses;
}

bool AddressMatcher::matches(std::span<const std::string> rules, std::string_view address) {
  const std::optional<Address> ip = parse_ip(address.substr(0, address.find('%')));
  if (!ip) return false;
  std::vector<std::string> hosts;
  for (const std::string& text : rules) {
    const AddressRule rule = AddressRule::parse(text);
    if (rule.covers(*ip)) return true;
    if (!rule.host.empty()) hosts.push_back(rule.host);
  }
  return std::ranges::any_of(hosts,
                             [&](const std::string& host) { return std::ranges::count(addresses_of(host), *ip) > 0; });
}

int AddressMatcher::narrowest(std::span<const std::string> rules, std::string_view address) {
  int bits = -1;
  for (const std::string& text : rules) {
    const AddressRule rule = AddressRule::parse(text);
    if (matches({&text, 1}, address)) bits = std::max(bits, rule.host.empty() ? rule.bits : address_bits);
  }
  return bits;
}

std::string AddressMatcher::client_of(const Request& request, std::span<const std::string> proxies) {
  const auto trace = [&](std::vector<std::string> hops) {
    std::string client = request.remote_address;
    for (; !hops.empty() && matches(proxies, client); hops.pop_back()) client = hops.back();
    return client;
  };
  const std::vector<std::string> usual = hops_in(request, "x-forwarded-for");
  const std::vector<std::string> standard = hops_in(request, "forwarded");
  if (usual.empty() || standard.empty()) return trace(usual.empty() ? standard : usual);
  // A proxy that writes one of the two passes on whatever the client has put in the other.
  const std::string client = trace(usual);
  return parse_ip(client) == parse_ip(trace(standard)) ? client : "unknown";
}

}  // namespace sluice::net
