#include "net/curl.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"
#include "net/libcurl.h"
#include "net/open_sockets.h"
#include "net/server_url.h"
#include "net/socket_fence.h"

namespace sluice::net {
namespace {

using Taker = std::function<bool(std::string_view)>;
using Filler = std::function<size_t(std::span<char>)>;
using List = std::shared_ptr<curl_slist>;

constexpr Milliseconds connect_timeout = std::chrono::seconds(15);

size_t pass_on(char* data, size_t /*one*/, size_t size, void* taker) noexcept {
  const Taker& take = *static_cast<Taker*>(taker);
  return !take || take({data, size}) ? size : 0;
}

size_t read_upload(char* buffer, size_t /*one*/, size_t most, void* filler) noexcept {
  const Filler& fill = *static_cast<Filler*>(filler);
  return fill ? fill({buffer, most}) : 0;
}

int count_sending(void* count, char* /*to*/, char* /*from*/, int /*to_port*/, int /*from_port*/) noexcept {
  ++*static_cast<int*>(count);
  return CURL_PREREQFUNC_OK;
}

int keep_from_children(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) noexcept {
  return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

void await_hang_up(curl_socket_t socket) {
  if (::shutdown(socket, SHUT_WR) != 0) return;
  std::array<char, 4096> unwanted{};
  for (pollfd readable{.fd = socket, .events = POLLIN};; ::poll(&readable, 1, -1)) {
    const ssize_t size = ::recv(socket, unwanted.data(), unwanted.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) return;
  }
}

const char* c_string(const std::string& text) {
  if (text.find('\0') != std::string::npos) fail("an address, header or credential holds a zero byte");
  return text.c_str();
}

void check(CURLMcode code) {
  if (code != CURLM_OK) fail("libcurl failed: {}", libcurl().multi_strerror(code));
}

}  // namespace

struct Curl::State {
  template <class Value>
  void set(CURLoption option, Value value) const {
    const CURLcode code = libcurl().easy_setopt(easy.get(), option, value);
    if (code != CURLE_OK)
      fail("libcurl refused its option {}: {}", static_cast<int>(option), libcurl().easy_strerror(code));
  }

  static int close_socket(void* self, curl_socket_t socket) noexcept {
    auto& state = *static_cast<State*>(self);
    if (state.lingers) await_hang_up(socket);
    return OpenSockets::close(&state.sockets, socket);
  }

  Milliseconds longest_sleep{};
  bool lingers = false;
  std::array<char, CURL_ERROR_SIZE> error{};
  std::map<CURLoption, List> lists;
  Taker take_data;
  Taker take_header;
  Filler upload;
  int times_sent = 0;
  std::shared_ptr<CURL> easy{libcurl().easy_init(), libcurl().easy_cleanup};
  /// Those of `alone`.
  OpenSockets sockets;
  /// Last, since closing its connection may still call back.
  std::optional<CurlMulti> alone;
};

Curl::Curl(const CurlOptions& options) : state_(std::make_unique<State>()) {
  state_->longest_sleep = options.longest_sleep;
  state_->set(CURLOPT_ERRORBUFFER, state_->error.data());
  state_->set(CURLOPT_PRIVATE, this);
  state_->set(CURLOPT_WRITEFUNCTION, &pass_on);
  state_->set(CURLOPT_WRITEDATA, &state_->take_data);
  state_->set(CURLOPT_HEADERFUNCTION, &pass_on);
  state_->set(CURLOPT_HEADERDATA, &state_->take_header);
  // Or libcurl would read the standard input.
  state_->set(CURLOPT_READFUNCTION, &read_upload);
  state_->set(CURLOPT_READDATA, &state_->upload);
  state_->set(CURLOPT_PREREQFUNCTION, &count_sending);
  state_->set(CURLOPT_PREREQDATA, &state_->times_sent);
  state_->set(CURLOPT_SOCKOPTFUNCTION, &keep_from_children);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_PROTOCOLS_STR, options.protocols);
  set(CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2);
  set(CURLOPT_TIMEOUT_MS, options.timeout.count());
  set(CURLOPT_CONNECTTIMEOUT_MS, std::min(options.timeout, connect_timeout).count());
  if (!options.ca.empty()) set(CURLOPT_CAINFO, options.ca);
  // The system's bundle holds the same authorities as its folder, and libcurl keeps it parsed only without one.
  state_->set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

Curl::~Curl() { state_->sockets.stop_reading(); }

void Curl::set(CURLoption option, long value) { state_->set(option, value); }

void Curl::set(CURLoption option, const std::string& text) { state_->set(option, c_string(text)); }

void Curl::set(CURLoption option, const std::vector<std::string>& lines) {
  List list;
  for (const std::string& line : lines) {
    curl_slist* const head = libcurl().slist_append(list.get(), c_string(line));
    if (head == nullptr) throw std::bad_alloc();
    if (!list) list.reset(head, libcurl().slist_free_all);
  }
  state_->set(option, list.get());
  state_->lists[option] = std::move(list);
}

void Curl::set_url(const std::string& url) {
  set(CURLOPT_URL, url);
  state_->set(CURLOPT_PROXY, ServerUrl::parse(url).is_loopback() ? "" : nullptr);
}

void Curl::set_body(std::string_view body) {
  state_->set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  state_->set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
}

void Curl::set_upload(std::string_view content) {
  on_upload([rest = content](std::span<char> buffer) mutable {
    const size_t size = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(size);
    return size;
  });
  set(CURLOPT_UPLOAD, 1L);
  state_->set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(content.size()));
}

void Curl::on_upload(Filler fill) { state_->upload = std::move(fill); }

void Curl::on_data(Taker take) { state_->take_data = std::move(take); }

void Curl::on_header(Taker take) { state_->take_header = std::move(take); }

void Curl::obey(SocketFence& fence) {
  state_->set(CURLOPT_OPENSOCKETFUNCTION, &SocketFence::open);
  state_->set(CURLOPT_OPENSOCKETDATA, &fence);
  state_->set(CURLOPT_CLOSESOCKETFUNCTION, &SocketFence::close);
  state_->set(CURLOPT_CLOSESOCKETDATA, &fence);
  // Or a timeout would stall the other transfers until a slow look-up of the host had ended.
  set(CURLOPT_QUICK_EXIT, 1L);
}

void Curl::set_lingering(bool lingers) { state_->lingers = lingers; }

CURLcode Curl::perform(const std::stop_token& stop) {
  CurlMulti& multi = state_->alone ? *state_->alone : state_->alone.emplace(1);
  state_->set(CURLOPT_OPENSOCKETFUNCTION, &OpenSockets::open);
  state_->set(CURLOPT_OPENSOCKETDATA, &state_->sockets);
  state_->set(CURLOPT_CLOSESOCKETFUNCTION, &State::close_socket);
  state_->set(CURLOPT_CLOSESOCKETDATA, state_.get());
  const std::stop_callback cut(stop, [this] { state_->sockets.stop_reading(); });
  multi.start(*this);
  while (!stop.stop_requested()) {
    if (const auto finished = multi.wait(state_->longest_sleep, stop); !finished.empty()) return finished[0].code;
  }
  multi.abandon(*this);
  fail("the work was told to stop");
}

std::string Curl::explain(CURLcode code) const {
  const char* const detail = state_->error[0] != '\0' ? state_->error.data() : libcurl().easy_strerror(code);
  std::string cause = printable(scrub(detail));
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    cause += ". If a private authority signed the server's certificate, name its file in `ca`";
  if (code == CURLE_SSL_CACERT_BADFILE) cause += ". `ca` must name a PEM file that can be read";
  return cause;
}

int Curl::times_sent() const { return state_->times_sent; }

int64_t Curl::number(CURLINFO info) const {
  static_assert(sizeof(long) == sizeof(curl_off_t));
  long value = 0;
  libcurl().easy_getinfo(state_->easy.get(), info, &value);
  return value;
}

std::string Curl::text(CURLINFO info) const {
  const char* value = nullptr;
  libcurl().easy_getinfo(state_->easy.get(), info, &value);
  return value == nullptr ? "" : value;
}

CurlMulti::CurlMulti(size_t connections) : multi_(libcurl().multi_init()) {
  check(libcurl().multi_setopt(multi_, CURLMOPT_MAXCONNECTS, static_cast<long>(connections)));
}

// NOLINTNEXTLINE(bugprone-exception-escape): only the first call of libcurl() can throw, and the constructor made it.
CurlMulti::~CurlMulti() {
  while (!running_.empty()) abandon(*running_.back());
  libcurl().multi_cleanup(multi_);
}

void CurlMulti::start(Curl& curl) {
  curl.state_->error[0] = '\0';
  curl.state_->times_sent = 0;
  check(libcurl().multi_add_handle(multi_, curl.state_->easy.get()));
  running_.push_back(&curl);
}

void CurlMulti::abandon(Curl& curl) {
  libcurl().multi_remove_handle(multi_, curl.state_->easy.get());
  std::erase(running_, &curl);
}

std::vector<CurlMulti::Finished> CurlMulti::wait(Milliseconds longest, const std::stop_token& stop) {
  const Libcurl& library = libcurl();
  const std::stop_callback wake(stop, [&] { library.multi_wakeup(multi_); });
  const Stopwatch watch;
  std::vector<Finished> finished;
  for (int count = 0;;) {
    check(library.multi_perform(multi_, &count));
    while (const CURLMsg* const message = library.multi_info_read(multi_, &count)) {
      Finished& one = finished.emplace_back(Finished{nullptr, message->data.result});
      library.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &one.curl);
      abandon(*one.curl);
    }
    const Milliseconds left = longest - watch.elapsed();
    if (!finished.empty() || left.count() <= 0 || stop.stop_requested()) return finished;
    check(library.multi_poll(multi_, nullptr, 0, static_cast<int>(left.count()), nullptr));
  }
}

}  // namespace sluice::net
