#include "connectors/ftp/control.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors::ftp {
namespace {

/// The vigil keeps the time.
constexpr std::chrono::seconds a_week = std::chrono::weeks(1);
/// If the reply to EPSV comes at once, libcurl 7.88 goes to sleep without having begun the data connection.
constexpr Milliseconds nudge{20};
constexpr long transfer_buffer = 256L << 10;

}  // namespace

Control::Control(const FileServerSettings& server, const Protection& protection, Vigil& vigil)
    : vigil_(&vigil),
      curl_({.protocols = "ftp,ftps",
             .ca = protection.ca.empty() ? "" : protection.ca.resolve_path(),
             .timeout = a_week,
             .longest_sleep = nudge}) {
  const FileAccount account = server.account();
  origin_ = account.url.origin();
  const bool has_tls = protection.tls == Tls::verify || account.url.scheme == "ftps";
  curl_.set(CURLOPT_USE_SSL, has_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE);
  curl_.set(CURLOPT_FTPSSLAUTH, CURLFTPAUTH_TLS);
  curl_.set(CURLOPT_FTP_SKIP_PASV_IP, 1L);
  // Through an HTTP proxy, libcurl would leave FTP and its TLS to the proxy.
  curl_.set(CURLOPT_PROXY, std::string());
  curl_.set(CURLOPT_CONNECTTIMEOUT, a_week.count());
  curl_.set(CURLOPT_SERVER_RESPONSE_TIMEOUT, a_week.count());
  curl_.set(CURLOPT_BUFFERSIZE, transfer_buffer);
  curl_.set(CURLOPT_USERNAME, account.user.empty() ? "anonymous" : account.user);
  curl_.set(CURLOPT_PASSWORD, server.resolve_password().reveal());

  curl_.on_header([this](std::string_view line) {
    hear(line);
    return true;
  });

  prepare("/", {});
  // Servers demand that each transfer resume the TLS session. Under TLS 1.3 that takes a new ticket each time, which
  // libcurl misses after an upload. So 1.3 is for a server that takes nothing else, with a connection for each
  // transfer.
  constexpr long at_least = CURL_SSLVERSION_TLSv1_2;
  // As CURL_SSLVERSION_MAX_TLSv1_2, whose conversion g++ 12 reports by mistake.
  constexpr long at_most = at_least << 16;
  curl_.set(CURLOPT_SSLVERSION, at_least | at_most);
  CURLcode code = perform();
  if (code == CURLE_SSL_CONNECT_ERROR) {
    has_tls_1_3_ = true;
    curl_.set(CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_3);
    code = perform();
  }
  if (code != CURLE_OK) fail_to("connect", code);
  home_ = curl_.text(CURLINFO_FTP_ENTRY_PATH);
  if (!home_.starts_with('/')) home_.insert(0, "/");
}

std::string Control::absolute(const std::string& path) const {
  std::string whole = path.empty() ? home_ : (std::filesystem::path(home_) / path).string();
  if (std::ranges::any_of(whole, [](unsigned char byte) { return byte < ' '; }))
    fail("FTP cannot name {}, which holds a line break or another control character", quoted_value(path));
  return whole;
}

Reply Control::command(const std::vector<std::string>& lines) {
  std::vector<std::string> commands = lines;
  // With a star, a refusal does not cost the connection.
  commands.back().insert(0, "*");
  prepare("/", commands);
  const CURLcode code = perform();
  const bool is_for_now = last_.code / 100 == 4 && last_.code != 450;
  if ((code != CURLE_OK && code != CURLE_QUOTE_ERROR) || is_for_now) fail_to("do " + printable(lines.back()), code);
  return last_;
}

void Control::list(const std::string& folder, const std::string& verb, const FileSession::Taker& take) {
  // As an argument the folder could be taken for a pattern. libcurl skips its own CWD if it believes it is there.
  prepare(folder.ends_with('/') ? folder : folder + "/", {"CWD " + folder});
  curl_.set(CURLOPT_FTP_FILEMETHOD, CURLFTPMETHOD_SINGLECWD);
  curl_.set(CURLOPT_CUSTOMREQUEST, verb);
  const CURLcode code = receive(take);
  const bool is_refused = (code == CURLE_FTP_COULDNT_RETR_FILE || code == CURLE_REMOTE_FILE_NOT_FOUND) &&
                          last_.code / 100 == 5 && curl_.number(CURLINFO_SIZE_DOWNLOAD_T) == 0;
  // 550 is how some servers say that a folder is empty.
  const bool is_empty = last_.code == 550 && ascii_lower(last_.line).find("denied") == std::string::npos;
  if (is_refused && (is_empty || verb.find(" -") != std::string::npos)) return;
  if (code != CURLE_OK) fail_to("list " + printable(folder), code);
}

void Control::retrieve(const std::string& path, const FileSession::Taker& take) {
  prepare(path, {});
  if (const CURLcode code = receive(take); code != CURLE_OK) fail_to("read " + printable(path), code);
}

void Control::store(const std::string& path, const std::function<size_t(std::span<char>)>& fill) {
  prepare(path, {});
  curl_.set(CURLOPT_NOBODY, 0L);
  curl_.set(CURLOPT_UPLOAD, 1L);
  curl_.set_lingering(true);
  curl_.set(CURLOPT_FORBID_REUSE, has_tls_1_3_ ? 1L : 0L);
  curl_.on_upload([&](std::span<char> buffer) {
    size_t size = CURL_READFUNC_ABORT;
    guarded([&] { size = fill(buffer); });
    return size;
  });
  if (const CURLcode code = perform(); code != CURLE_OK) fail_to("write " + printable(path), code);
}

void Control::prepare(const std::string& path, const std::vector<std::string>& commands) {
  std::string url = origin_ + "/";
  for (const unsigned char byte : path) url += fmt::format("%{:02X}", byte);
  curl_.set(CURLOPT_URL, url);
  curl_.set(CURLOPT_FTP_FILEMETHOD, CURLFTPMETHOD_NOCWD);
  curl_.set(CURLOPT_QUOTE, commands);
  curl_.set(CURLOPT_UPLOAD, 0L);
  curl_.set_lingering(false);
  curl_.set(CURLOPT_FORBID_REUSE, 0L);
  curl_.set(CURLOPT_NOBODY, 1L);
  curl_.on_data({});
}

CURLcode Control::receive(const FileSession::Taker& take) {
  curl_.set(CURLOPT_NOBODY, 0L);
  curl_.set(CURLOPT_FORBID_REUSE, has_tls_1_3_ ? 1L : 0L);
  curl_.on_data([&](std::string_view bytes) { return guarded([&] { take(bytes); }); });
  return perform();
}

CURLcode Control::perform() {
  last_ = {};
  vigil_->note_progress();
  const CURLcode code = curl_.perform(vigil_->alarm());
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  vigil_->check();
  return code;
}

void Control::hear(std::string_view line) {
  const auto code = parse_integer(line.substr(0, 3));
  constexpr int goodbye = 221;
  if (code && code != goodbye && line.size() > 3 && line[3] != '-')
    last_ = {static_cast<int>(*code), std::string(trim(line))};
}

bool Control::guarded(const std::function<void()>& action) {
  try {
    action();
  } catch (...) {
    failure_ = std::current_exception();
  }
  vigil_->note_progress();
  return !failure_;
}

void Control::fail_to(const std::string& what, CURLcode code) const {
  constexpr size_t most_words = 300;
  const std::string words =
      last_.code < 400 ? "" : ". The server answered: " + printable(scrub(last_.line), most_words);
  if (code == CURLE_USE_SSL_FAILED)
    fail("the server does not offer TLS. If plain text will do, set `tls = \"off\"`{}", words);
  if (code == CURLE_LOGIN_DENIED) fail("cannot sign in: the login was refused. Check `user` and `password`{}", words);
  fail("cannot {}: {}{}", what, code == CURLE_OK ? "it was refused" : curl_.explain(code), words);
}

}  // namespace sluice::connectors::ftp
