#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

/// libcurl, loaded on first use: linking it would add thirty shared libraries to every start of the program. So use
/// its types and constants, but call none of its functions. Nothing here is thread-safe.
namespace sluice::net {

class SocketFence;

struct CurlOptions {
  /// The only schemes that it may use, as "smtp,smtps".
  std::string protocols;
  /// A PEM file of authorities to trust in place of the system's, or "". Chain and name are always verified.
  std::string ca;
  /// For a whole transfer. Connecting may take 15 seconds of it.
  Milliseconds timeout = std::chrono::seconds(30);
  /// The longest that `perform` leaves libcurl asleep.
  Milliseconds longest_sleep = std::chrono::minutes(1);
};

/// An easy handle. It follows no redirect, and `perform` keeps its connection for the next transfer.
class Curl {
 public:
  explicit Curl(const CurlOptions& options);
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;
  ~Curl();

  void set(CURLoption option, long value);
  /// libcurl copies the text. Throws if it holds a zero byte.
  void set(CURLoption option, const std::string& text);
  /// Keeps the list until the option is set again.
  void set(CURLoption option, const std::vector<std::string>& lines);
  /// A loopback host is never reached through the environment's proxy.
  void set_url(const std::string& url);
  /// What to POST. It must outlive the transfer.
  void set_body(std::string_view body);
  /// What to upload, from its start. It must outlive the transfer.
  void set_upload(std::string_view content);

  /// What to upload, of any size: `fill` returns how many bytes it gave, 0 at the end, or CURL_READFUNC_ABORT.
  void on_upload(std::function<size_t(std::span<char>)> fill);
  /// Gets each piece of the reply's body, which is otherwise dropped. Returning false ends the transfer.
  void on_data(std::function<bool(std::string_view)> take);
  /// Gets each line of an HTTP reply's head, or each line that an SMTP server says, with its line end.
  void on_header(std::function<bool(std::string_view)> take);

  /// For a handle of a CurlMulti that serves many servers.
  void obey(SocketFence& fence);

  /// Whether `perform` closes a socket only once the server has, or `stop` is requested. Closing one that has something
  /// unread, such as a TLS session ticket, resets it and loses the end of an upload.
  void set_lingering(bool lingers);

  /// Runs one transfer. Throws as soon as `stop` is requested.
  [[nodiscard]] CURLcode perform(const std::stop_token& stop);

  /// The cause of the last transfer's failure, without secrets, and what to do about it.
  [[nodiscard]] std::string explain(CURLcode code) const;
  /// How often the last transfer got as far as sending. If a kept connection breaks, libcurl sends again by itself.
  [[nodiscard]] int times_sent() const;
  /// For a CURLINFO of type long or curl_off_t, such as CURLINFO_RESPONSE_CODE.
  [[nodiscard]] int64_t number(CURLINFO info) const;
  [[nodiscard]] std::string text(CURLINFO info) const;

 private:
  friend class CurlMulti;
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs transfers side by side, over connections that it keeps.
class CurlMulti {
 public:
  struct Finished {
    Curl* curl;
    CURLcode code;
  };

  explicit CurlMulti(size_t connections);
  CurlMulti(const CurlMulti&) = delete;
  CurlMulti& operator=(const CurlMulti&) = delete;
  /// Abandons the transfers in progress, whose handles must still be alive.
  ~CurlMulti();

  void start(Curl& curl);
  void abandon(Curl& curl);
  /// Returns as soon as any transfer has finished, `longest` has passed, or `stop` is requested.
  std::vector<Finished> wait(Milliseconds longest, const std::stop_token& stop);

 private:
  CURLM* multi_;
  std::vector<Curl*> running_;
};

}  // namespace sluice::net
