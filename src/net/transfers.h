#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "net/client_message.h"
#include "net/curl.h"

namespace sluice::net {

/// The paths of PEM files, which are read for each new connection. Either may be "".
struct ClientIdentity {
  std::string certificate;
  std::string key;
};

/// Sends HTTP requests side by side, once each, over connections that it keeps. It follows only a redirect that keeps
/// the method, scheme, host and port, so neither credentials nor records can be led elsewhere. Not thread-safe.
class Transfers {
 public:
  struct Finished {
    const ClientRequest* request;
    ClientReply reply;
  };

  Transfers(std::string ca, Milliseconds timeout, size_t connections, ClientIdentity identity = {});
  ~Transfers();

  /// `request` must last until it has finished. Its own headers win over `defaults`.
  void start(const ClientRequest& request, const Headers& defaults);
  /// As `CurlMulti::wait`.
  std::vector<Finished> wait(Milliseconds longest, const std::stop_token& stop);
  /// Ends all that are in progress.
  std::vector<Finished> abandon();

  [[nodiscard]] size_t running() const { return running_; }

 private:
  struct Transfer;

  Transfer& idle_transfer();
  bool follow_redirect(Transfer& transfer);
  Finished finish(Transfer& transfer);
  Finished cut_off(Transfer& transfer, std::string failure);

  CurlOptions options_;
  ClientIdentity identity_;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  CurlMulti multi_;
  size_t running_ = 0;
};

}  // namespace sluice::net
