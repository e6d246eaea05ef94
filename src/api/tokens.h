#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.h"
#include "job/catalog.h"
#include "net/message.h"

namespace sluice::api {

/// The bearer tokens of the config as it is now. Thread-safe.
class Tokens {
 public:
  using CurrentCatalog = std::function<std::shared_ptr<const job::Catalog>()>;

  /// Throws a UsageError if a token's secret is missing or too short. One that goes bad later matches nothing.
  explicit Tokens(CurrentCatalog catalog);

  /// Returns the name of the request's token. Throws a Refusal unless that allows what `role` does.
  std::string authorize(const net::Request& request, job::ApiRole role);

  /// Throws a Refusal unless the request has this job's own token, as a bearer token or as a password.
  void authorize_records(const net::Request& request, const std::string& job);

  /// Whether `shown` is the subscriber's own token. Throws a Refusal if this worker cannot read that.
  bool is_token_of(const std::string& agent, const std::string& shown);

 private:
  struct Token {
    std::string name;
    job::ApiRole role;
    Secret secret;
  };

  struct Reading {
    std::shared_ptr<const job::Catalog> catalog;
    std::vector<Token> usable;
    std::map<std::string, Secret> by_job;
    std::map<std::string, Secret> by_agent;
    std::vector<std::string> faults;
    /// These do not stop a worker, since one that serves other pools may well lack a job's secret.
    std::vector<std::string> job_faults;
    Stopwatch age;
  };

  static std::shared_ptr<const Reading> read(std::shared_ptr<const job::Catalog> catalog);
  std::shared_ptr<const Reading> current();

  const CurrentCatalog catalog_;
  std::mutex mutex_;
  std::shared_ptr<const Reading> reading_;
};

/// The request's bearer token or, if `takes_password`, the password of its Basic credentials.
std::optional<std::string> token_in(const net::Request& request, bool takes_password);

[[noreturn]] void challenge(const std::string& message, const std::string& detail);

}  // namespace sluice::api
