#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "net/client_message.h"
#include "net/curl.h"

namespace sluice::net {

/// What a connection depends on, beside its address.
struct TransferSetup {
  std::string ca;
  Milliseconds timeout = std::chrono::seconds(30);
  /// The paths of the client's PEM files, which are read for each new connection. Either may be "".
  std::string certificate;
  std::string key;
  /// Optional.
  SocketFence* fence = nullptr;

  bool operator==(const TransferSetup&) const = default;
};

/// Sends HTTP requests side by side, once each, over connections that it keeps. It follows only a redirect that keeps
/// the scheme, host and port, so neither credentials nor records can be led elsewhere. Not thread-safe.
class Transfers {
 public:
  struct Finished {
    const ClientRequest* request;
    ClientReply reply;
  };

  explicit Transfers(size_t connections, TransferSetup usual = {});
  ~Transfers();

  /// `request` must last until it has finished. Its own headers win over `defaults`.
  void start(const ClientRequest& request, const Headers& defaults, const TransferSetup& setup);
  void start(const ClientRequest& request, const Headers& defaults) { start(request, defaults, usual_); }
  /// As `CurlMulti::wait`.
  std::vector<Finished> wait(Milliseconds longest, const std::stop_token& stop);
  /// Ends all that are in progress.
  std::vector<Finished> abandon();

  [[nodiscard]] size_t running() const { return running_; }

 private:
  struct Transfer;

  Transfer& idle_transfer(const TransferSetup& setup);
  bool follow_redirect(Transfer& transfer);
  Finished finish(Transfer& transfer);
  Finished cut_off(Transfer& transfer, std::string failure);

  const TransferSetup usual_;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  CurlMulti multi_;
  size_t running_ = 0;
};

}  // namespace sluice::net
