#include "connectors/smtp/smtp_session.h"

#include <array>
#include <utility>

#include "base/log.h"
#include "base/sleep.h"
#include "base/text.h"
#include "net/curl.h"

namespace sluice::connectors {
namespace {

constexpr std::array pauses{Milliseconds(500), Milliseconds(1500)};
/// After so many mails that waiting has not helped, the next gets one attempt.
constexpr int most_deferred_in_a_row = 3;

constexpr int signed_in = 235;
constexpr int send_content = 354;
constexpr int closing = 421;
constexpr int sign_in_required = 530;
constexpr int too_large = 552;

}  // namespace

void SmtpSession::Replies::add(std::string_view line) {
  const int number = static_cast<int>(parse_integer(line.substr(0, 3)).value_or(0));
  has_signed_in |= number == signed_in;
  has_asked_for_content |= number == send_content;
  if (number < 400) return;
  // A reply may have many lines.
  if (std::exchange(code, number) != number) refusal.clear();
  if (refusal.size() < 1000) refusal += (refusal.empty() ? "" : " ") + std::string(trim(line));
}

SmtpSession::SmtpSession(MailServer server, std::stop_token stop) : server_(std::move(server)), stop_(std::move(stop)) {
  const Verdict greeting = persist([](net::Curl& handle) { handle.set(CURLOPT_CUSTOMREQUEST, "NOOP"); });
  if (greeting.outcome != Outcome::accepted) throw Error(greeting.reason);
  // libcurl would go on without.
  if (!server_.user.empty() && !replies_.has_signed_in)
    fail("{} offers no way to sign in. Check the port and `tls`, or remove the user", server_.url.origin());
}

SmtpSession::~SmtpSession() = default;

net::Curl& SmtpSession::curl() {
  if (curl_) return *curl_;
  curl_ = std::make_unique<net::Curl>(net::CurlOptions{"smtp,smtps", server_.ca, server_.timeout});
  curl_->set_url(server_.url.origin() + server_.url.path);
  curl_->set(CURLOPT_USE_SSL, server_.tls == MailTls::off ? CURLUSESSL_NONE : CURLUSESSL_ALL);
  curl_->set(CURLOPT_MAIL_FROM, '<' + server_.from.address + '>');
  if (!server_.user.empty()) {
    curl_->set(CURLOPT_USERNAME, server_.user);
    curl_->set(CURLOPT_PASSWORD, server_.password.reveal());
  }
  curl_->on_header([this](std::string_view line) {
    replies_.add(line);
    return true;
  });
  return *curl_;
}

Verdict SmtpSession::send(const Mail& mail) {
  const std::string content = mail.encode(now());
  std::vector<std::string> recipients = mail.recipients();
  for (std::string& address : recipients) address = fmt::format("<{}>", address);
  const auto send_to = [&](bool any) {
    return persist([&](net::Curl& handle) {
      handle.set(CURLOPT_MAIL_RCPT, recipients);
      handle.set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, any ? 1L : 0L);
      handle.set_upload(content);
    });
  };
  Verdict verdict = send_to(false);
  const bool lacks_one =
      verdict.outcome == Outcome::rejected && !replies_.has_asked_for_content && !replies_.is_temporary();
  if (!lacks_one || !mail.skips_unknown || recipients.size() == 1) return verdict;
  Verdict second = send_to(true);
  if (second.outcome == Outcome::accepted)
    log::write(log::Level::warning, "a mail has reached only some of its recipients, as " + verdict.reason);
  return second;
}

Verdict SmtpSession::persist(const std::function<void(net::Curl&)>& prepare) {
  for (size_t retries = 0;; sleep_unless_stopped(pauses.at(retries++), stop_)) {
    prepare(curl());
    const Attempt attempt = transfer();
    const bool has_patience =
        retries < pauses.size() && (attempt.fails_load || deferred_in_a_row_ < most_deferred_in_a_row);
    if (attempt.is_worth_repeating && has_patience) continue;
    if (attempt.fails_load) throw Error(attempt.verdict.reason);
    deferred_in_a_row_ = attempt.is_worth_repeating ? deferred_in_a_row_ + 1 : 0;
    return attempt.verdict;
  }
}

SmtpSession::Attempt SmtpSession::transfer() {
  replies_ = {};
  const CURLcode code = curl_->perform(stop_);
  if (code == CURLE_OK) return {{.outcome = Outcome::accepted}};
  if (stop_.stop_requested()) fail("the work was told to stop");
  const std::string cause = curl_->explain(code);
  const Replies replies = replies_;
  const std::string origin = server_.url.origin();
  const std::string said = printable(scrub(replies.refusal), 300);
  const auto fault = [&](const std::string& reason, bool is_worth_repeating) {
    return Attempt{{.reason = reason}, is_worth_repeating, true};
  };

  if (code == CURLE_USE_SSL_FAILED)
    return fault(origin + R"( does not offer STARTTLS. To send in plain text, set `tls = "off"`)", false);
  if (code == CURLE_LOGIN_DENIED) {
    return fault(fmt::format("{} refused the sign-in: {}", origin, said.empty() ? cause : said),
                 replies.is_temporary());
  }
  if (replies.code == 0) {
    // A late reply would be taken for the answer to the next mail.
    curl_.reset();
    const std::string reason = fmt::format("{}: {}", origin, cause);
    if (replies.has_asked_for_content) return {{.outcome = Outcome::unknown, .reason = reason}};
    return fault(reason, code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR);
  }
  // libcurl tells only in its words which command was refused.
  const bool is_about_mail = replies.has_asked_for_content || cause.starts_with("RCPT failed") ||
                             cause.starts_with("DATA failed") || replies.code == too_large;
  if (!is_about_mail || replies.code == closing || replies.code == sign_in_required) {
    return fault(
        fmt::format("{} {}: {}", origin, cause.starts_with("MAIL failed") ? "refused the sender" : "answered", said),
        replies.is_temporary());
  }
  return {{.outcome = Outcome::rejected, .reason = "the mail server answered: " + said}, replies.is_temporary()};
}

}  // namespace sluice::connectors
