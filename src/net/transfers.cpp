#include "net/transfers.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/limits.h"
#include "base/text.h"
#include "net/server_url.h"

namespace sluice::net {
namespace {

constexpr size_t most_reply_head_bytes = 256 << 10;
constexpr size_t most_body_bytes = 8 * limits::mebibyte;
constexpr size_t most_read_bytes = 64 * limits::mebibyte;
constexpr uint64_t stream_step_bytes = 64 << 10;
constexpr int most_redirects = 5;

/// libcurl leaves out a header with nothing after its colon, and sends an empty one for a semicolon.
std::vector<std::string> header_lines(const Headers& own, const Headers& defaults) {
  std::vector<std::string> lines;
  for (const Headers* headers : {&own, &defaults}) {
    for (const auto& [name, value] : *headers) {
      if (find_header(*headers, name) != &value || (headers != &own && find_header(own, name) != nullptr)) continue;
      if (value.find_first_of("\r\n") != std::string::npos) fail("the value of the header {} has a line break", name);
      lines.push_back(trim(value).empty() ? name + ";" : fmt::format("{}: {}", name, value));
    }
  }
  lines.emplace_back("Expect:");
  lines.emplace_back("Content-Type:");
  return lines;
}

bool is_hopeless(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
         code == CURLE_SSL_CERTPROBLEM;
}

bool have_one_origin(const std::string& left, const std::string& right) {
  try {
    return ServerUrl::parse(left).origin() == ServerUrl::parse(right).origin();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

struct Transfers::Transfer {
  explicit Transfer(TransferSetup given) : setup(std::move(given)), curl({"http,https", setup.ca, setup.timeout}) {
    if (setup.fence != nullptr) curl.obey(*setup.fence);
    if (!setup.certificate.empty()) {
      curl.set(CURLOPT_SSLCERT, setup.certificate);
      // Or OpenSSL would ask the terminal for a passphrase.
      curl.set(CURLOPT_KEYPASSWD, "");
    }
    if (!setup.key.empty()) curl.set(CURLOPT_SSLKEY, setup.key);
    curl.set(CURLOPT_USERAGENT, "sluice");
    curl.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl.on_header([this](std::string_view line) { return take_header(line); });
    curl.on_data([this](std::string_view data) { return take_data(data); });
  }

  bool take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) reply.headers.clear();
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      const std::string name = ascii_lower(line.substr(0, colon));
      std::string& value = reply.headers[name];
      if (name != "link") value.clear();
      value.append(value.empty() ? "" : ", ").append(trim(line.substr(colon + 1)));
    }
    head_bytes += line.size();
    if (head_bytes > most_reply_head_bytes) reply.failure = "the reply's headers are longer than 256 KiB";
    return reply.failure.empty();
  }

  bool take_data(std::string_view data) {
    if (request->stream && curl.number(CURLINFO_RESPONSE_CODE) / 100 == 2) return stream(data);
    reply.body += data;
    const size_t most = request->is_read ? most_read_bytes : most_body_bytes;
    if (reply.body.size() > most)
      reply.failure = fmt::format("the reply is longer than {} MiB", most / limits::mebibyte);
    return reply.failure.empty();
  }

  bool stream(std::string_view data) {
    try {
      request->stream(reply.streamed_bytes, data);
    } catch (const std::exception& error) {
      reply.failure = error.what();
    }
    if (reply.streamed_bytes % stream_step_bytes + data.size() >= stream_step_bytes) since_progress = {};
    reply.streamed_bytes += data.size();
    return reply.failure.empty();
  }

  void aim(const std::string& url) {
    curl.set_url(url);
    reply = {.is_in_doubt = reply.is_in_doubt, .url = url};
    since_progress = {};
    head_bytes = 0;
  }

  void conclude(CURLcode code) {
    const int64_t status = curl.number(CURLINFO_RESPONSE_CODE);
    reply.status = status < 200 ? 0 : static_cast<int>(status);
    if (request->is_read && code != CURLE_OK && reply.failure.empty() && reply.is_success()) reply.status = 0;
    reply.is_framed = reply.headers.contains("content-length") || reply.headers.contains("transfer-encoding") ||
                      curl.number(CURLINFO_HTTP_VERSION) >= CURL_HTTP_VERSION_2_0;
    if ((code != CURLE_OK || reply.status == 0) && reply.failure.empty()) reply.failure = curl.explain(code);
    reply.is_hopeless = is_hopeless(code);
    // A server may well answer a write that it has done with 302 or 303.
    const bool is_unclear = reply.status == 0 || status >= 500 || status == 302 || status == 303;
    reply.is_in_doubt |= curl.times_sent() > (is_unclear ? 0 : 1);
  }

  const TransferSetup setup;
  Curl curl;
  /// Null while it is idle.
  const ClientRequest* request = nullptr;
  ClientReply reply;
  size_t head_bytes = 0;
  Stopwatch since_progress;
  int redirects = 0;
  bool has_asked_for_gzip = false;
};

Transfers::Transfers(size_t connections, TransferSetup usual) : usual_(std::move(usual)), multi_(connections) {}

Transfers::~Transfers() = default;

Transfers::Transfer& Transfers::idle_transfer(const TransferSetup& setup) {
  const auto idle =
      std::ranges::find_if(transfers_, [&](const auto& one) { return !one->request && one->setup == setup; });
  return idle != transfers_.end() ? **idle : *transfers_.emplace_back(std::make_unique<Transfer>(setup));
}

void Transfers::start(const ClientRequest& request, const Headers& defaults, const TransferSetup& setup) {
  Transfer& transfer = idle_transfer(setup);
  Curl& curl = transfer.curl;
  curl.set(CURLOPT_HTTPGET, 1L);
  if (request.method == "HEAD") curl.set(CURLOPT_NOBODY, 1L);
  if (!request.body.empty() || request.method == "POST" || request.method == "PUT" || request.method == "PATCH")
    curl.set_body(request.body);
  curl.set(CURLOPT_CUSTOMREQUEST, request.method);
  curl.set(CURLOPT_TIMEOUT_MS, request.stream ? 0L : setup.timeout.count());
  // libcurl does not notice a compressed body that is cut, so it inflates only those that are parsed whole.
  const bool inflates = request.is_read && !request.stream;
  curl.set(CURLOPT_HTTP_CONTENT_DECODING, inflates ? 1L : 0L);
  if (inflates || transfer.has_asked_for_gzip) curl.set(CURLOPT_ACCEPT_ENCODING, inflates ? "gzip" : "identity");
  transfer.has_asked_for_gzip |= inflates;
  curl.set(CURLOPT_HTTPHEADER, header_lines(request.headers, defaults));
  transfer.aim(request.url);
  multi_.start(curl);
  transfer.request = &request;
  transfer.redirects = 0;
  ++running_;
}

bool Transfers::follow_redirect(Transfer& transfer) {
  const int status = transfer.reply.status;
  const bool is_followed = status == 307 || status == 308 || (transfer.request->is_read && status / 100 == 3);
  if (!is_followed || ++transfer.redirects > most_redirects) return false;
  const std::string url = transfer.curl.text(CURLINFO_REDIRECT_URL);
  if (!have_one_origin(url, transfer.request->url)) return false;
  if (status == 303) {
    transfer.curl.set(CURLOPT_HTTPGET, 1L);
    transfer.curl.set(CURLOPT_CUSTOMREQUEST, std::string("GET"));
  }
  transfer.aim(url);
  multi_.start(transfer.curl);
  return true;
}

Transfers::Finished Transfers::finish(Transfer& transfer) {
  --running_;
  return {std::exchange(transfer.request, nullptr), std::exchange(transfer.reply, {})};
}

Transfers::Finished Transfers::cut_off(Transfer& transfer, std::string failure) {
  multi_.abandon(transfer.curl);
  transfer.reply = {.failure = std::move(failure), .is_in_doubt = true};
  return finish(transfer);
}

std::vector<Transfers::Finished> Transfers::wait(Milliseconds longest, const std::stop_token& stop) {
  std::vector<Finished> finished;
  for (const CurlMulti::Finished& done : multi_.wait(longest, stop)) {
    Transfer& transfer = **std::ranges::find(transfers_, done.curl, [](const auto& one) { return &one->curl; });
    transfer.conclude(done.code);
    if (!follow_redirect(transfer)) finished.push_back(finish(transfer));
  }
  for (const auto& transfer : transfers_) {
    if (transfer->request != nullptr && transfer->request->stream &&
        transfer->since_progress.elapsed() > transfer->setup.timeout)
      finished.push_back(cut_off(*transfer, "the reply timed out after " + duration_text(transfer->setup.timeout)));
  }
  return finished;
}

std::vector<Transfers::Finished> Transfers::abandon() {
  std::vector<Finished> finished;
  for (const auto& transfer : transfers_) {
    if (transfer->request != nullptr) finished.push_back(cut_off(*transfer, "the work ended before the reply came"));
  }
  return finished;
}

}  // namespace sluice::net
