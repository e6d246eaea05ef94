#include "api/tokens.h"

#include "base/ascii.h"
#include "base/log.h"
#include "base/text.h"
#include "net/tls.h"
#include "zone/config.h"

namespace sluice::api {
namespace {

/// So soon is a rotated file read.
constexpr std::chrono::seconds reread_time{1};

Secret usable_secret(const config::SecretText& token, size_t shortest = 16) {
  const std::string text(trim(token.text.resolve()));
  if (text.size() < shortest)
    fail("its secret is shorter than {}. Make one with `openssl rand -hex 32`.", counted(shortest, "character"));
  return Secret(text);
}

void log_new(const std::vector<std::string>& faults, const std::vector<std::string>& earlier) {
  if (faults == earlier) return;
  for (const std::string& fault : faults) log::write(log::Level::error, fault);
}

std::string shown_token(const net::Request& request, bool takes_password) {
  const std::optional<std::string> token = token_in(request, takes_password);
  if (!token) challenge("send the header Authorization: Bearer TOKEN.", "");
  return *token;
}

}  // namespace

void challenge(const std::string& message, const std::string& detail) {
  throw net::Refusal(401, message, {{"WWW-Authenticate", "Bearer realm=\"sluice\"" + detail}});
}

std::optional<std::string> token_in(const net::Request& request, bool takes_password) {
  const std::string header = net::value_of(request.headers, "authorization");
  const size_t space = header.find(' ');
  const std::string scheme = space == std::string::npos ? "" : ascii_lower(header.substr(0, space));
  const std::string_view rest = trim(std::string_view(header).substr(space + 1));
  if (scheme == "bearer") return std::string(rest);
  // Many senders of webhooks can give only a user and a password.
  if (scheme != "basic" || !takes_password) return std::nullopt;
  const std::string credentials = net::from_base64(rest);
  return credentials.substr(credentials.find(':') + 1);
}

Tokens::Tokens(CurrentCatalog catalog) : catalog_(std::move(catalog)), reading_(read(catalog_())) {
  if (!reading_->faults.empty()) throw UsageError(join(reading_->faults, "\n"));
  log_new(reading_->job_faults, {});
}

std::shared_ptr<const Tokens::Reading> Tokens::read(std::shared_ptr<const job::Catalog> catalog) {
  const auto reading = std::make_shared<Reading>(Reading{.catalog = std::move(catalog)});
  for (const auto& [name, token] : reading->catalog->api.tokens) {
    try {
      reading->usable.push_back({name, token.role, usable_secret(token.token)});
    } catch (const Error& error) {
      reading->faults.push_back(fmt::format("the API token {} cannot be used: {}", quoted_value(name), error.what()));
    }
  }
  for (const auto& [name, job] : reading->catalog->jobs) {
    try {
      if (job.collector) reading->by_job.emplace(name, usable_secret(job.collector->token));
    } catch (const Error& error) {
      reading->job_faults.push_back(fmt::format("the token of job \"{}\" cannot be used: {}", name, error.what()));
    }
  }
  for (const auto& [name, agent] : reading->catalog->zone->subscribers) {
    try {
      // The other system often sets it.
      if (!agent.token.text.empty()) reading->by_agent.emplace(name, usable_secret(agent.token, 1));
    } catch (const Error& error) {
      reading->job_faults.push_back(fmt::format("the token of agent \"{}\" cannot be used: {}", name, error.what()));
    }
  }
  return reading;
}

std::shared_ptr<const Tokens::Reading> Tokens::current() {
  const std::lock_guard lock(mutex_);
  auto catalog = catalog_();
  if (catalog == reading_->catalog && reading_->age.elapsed() < reread_time) return reading_;
  const auto old = std::exchange(reading_, read(std::move(catalog)));
  log_new(reading_->faults, old->faults);
  log_new(reading_->job_faults, old->job_faults);
  return reading_;
}

std::string Tokens::authorize(const net::Request& request, job::ApiRole role) {
  const auto reading = current();
  if (reading->catalog->api.tokens.empty()) {
    net::refuse(403,
                "/v1 is closed, because the config has no token. To open it, add [api.tokens.NAME] with "
                "token = \"${{VARIABLE}}\" and role = \"read\" or \"operator\".");
  }
  const std::string shown = shown_token(request, false);
  const Token* found = nullptr;
  for (const Token& token : reading->usable) {
    // Of two tokens with one secret, the weaker counts.
    if (net::equal_in_constant_time(shown, token.secret.reveal()) && (found == nullptr || token.role < found->role))
      found = &token;
  }
  if (found == nullptr) challenge("the token is not known.", ", error=\"invalid_token\"");
  if (found->role < role)
    net::refuse(403, "the token {} may only read. This needs one with role = \"operator\".", quoted_value(found->name));
  return found->name;
}

void Tokens::authorize_records(const net::Request& request, const std::string& job) {
  const auto reading = current();
  const std::string shown = shown_token(request, true);
  const auto found = reading->by_job.find(job);
  if (found == reading->by_job.end())
    throw net::Refusal::for_now("this worker cannot use the job's token. Its log says why.");
  if (!net::equal_in_constant_time(shown, found->second.reveal()))
    challenge("that is not this job's token.", ", error=\"invalid_token\"");
}

bool Tokens::is_token_of(const std::string& agent, const std::string& shown) {
  const auto reading = current();
  const auto found = reading->by_agent.find(agent);
  if (found == reading->by_agent.end())
    throw net::Refusal::for_now("this worker cannot use the agent's token. Its log says why.");
  return net::equal_in_constant_time(shown, found->second.reveal());
}

}  // namespace sluice::api
