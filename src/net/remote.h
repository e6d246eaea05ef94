#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "net/client_settings.h"
#include "net/sign_in.h"
#include "net/throttle.h"

namespace sluice::net {

class Transfers;
struct TransferSetup;

/// What the clients of one server share within a process: its credentials, its rate limit and idle connections. So a
/// job that runs many times a second signs in and shakes hands once. Making one does no I/O. Thread-safe.
class Remote {
 public:
  explicit Remote(ClientSettings client_settings);
  ~Remote();

  [[nodiscard]] ServerUrl url() const;
  [[nodiscard]] TransferSetup setup() const;

  std::unique_ptr<Transfers> borrow();
  /// None of them may be in progress.
  void give_back(std::unique_ptr<Transfers> transfers);

  const ClientSettings settings;
  SignIn sign_in;
  Throttle throttle;

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfers>> idle_;
};

}  // namespace sluice::net
