#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "net/message.h"

namespace sluice::net {

/// An IPv6 address. An IPv4 one is mapped into it, as a socket that serves both does.
using Address = std::array<uint8_t, 16>;

std::optional<Address> parse_ip(std::string_view text);
/// An IPv4 one is written as such.
std::string ip_text(const Address& address);
/// Whether it is a loopback address, or that of one of this machine's interfaces.
bool is_own_address(const Address& address);
/// Asks the resolver, unless `host` is an address. Empty if it is not known.
std::vector<Address> look_up(const std::string& host);

/// A host name, an address or a range.
struct AddressRule {
  /// Throws unless it is like "sis.example.org", "10.1.2.3", "10.0.0.0/8" or "2001:db8::/32". Looks nothing up.
  static AddressRule parse(std::string_view text);

  [[nodiscard]] bool covers(const Address& address) const;

  /// Empty unless it is a name.
  std::string host;
  Address start{};
  int bits = 0;
};

/// Holds addresses against rules. A name stands for the addresses that it resolves to, which are remembered for a
/// while; the reverse name of a client is never asked for, since its owner may choose it. Thread-safe.
class AddressMatcher {
 public:
  bool matches(std::span<const std::string> rules, std::string_view address);

  /// The bits of the narrowest rule that covers the address, where a name has all 128; or -1.
  int narrowest(std::span<const std::string> rules, std::string_view address);

  /// Who sent the request. `X-Forwarded-For` and `Forwarded` are believed only as far back as `proxies` wrote them,
  /// and only if they agree.
  std::string client_of(const Request& request, std::span<const std::string> proxies);

 private:
  struct Known {
    std::vector<Address> addresses;
    Stopwatch age;
  };

  std::vector<Address> addresses_of(const std::string& host);

  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

}  // namespace sluice::net
