#pragma once

#include <map>
#include <memory>
#include <string>

#include "job/api_settings.h"
#include "job/job.h"

namespace sluice::zone {
struct Config;
}

namespace sluice::job {

struct AgentEntry {
  /// Null only while a config with faults is being read.
  const connectors::AgentType* type = nullptr;
  std::shared_ptr<const connectors::Agent> agent;
  safeguard::Limits limits;
  /// A hash of its settings, but for the description.
  int64_t definition = 0;
};

struct Notifications;
struct Recipes;
struct Retention;

/// A whole config, validated.
struct Catalog {
  /// Those that the config declares. `agent` also knows the built-in ones.
  std::map<std::string, AgentEntry> agents;
  /// With the variants.
  std::map<std::string, Job> jobs;
  /// The jobs that event handlers have expanded to. `job` knows these too.
  std::map<std::string, Job> handlers;
  ApiSettings api;
  /// Of the whole config, never 0. The same however it is laid out in files, and wherever they are.
  int64_t hash = 0;
  /// What `job_with` reads again.
  std::shared_ptr<const Recipes> recipes;
  std::shared_ptr<const Notifications> notifications;
  std::shared_ptr<const Retention> retention;
  /// The table `[zone]`, the subscribers, and the jobs that extract from topics.
  std::shared_ptr<const zone::Config> zone;

  /// Reads the config in `folder`, touching no secret and no agent. Throws InvalidConfig with every fault in it.
  static Catalog read(const std::string& folder, const std::string& environment = {});

  /// All that a worker may run: the jobs, then the handlers.
  [[nodiscard]] std::vector<const Job*> jobs_and_handlers() const;

  /// The job and all its descendants, each before its own children.
  [[nodiscard]] std::vector<const Job*> family_of(const Job& head) const;
  /// The job at the top of its family, which may be itself.
  [[nodiscard]] const Job& root_of(const Job& member) const;

  /// These throw a UsageError with a suggestion.
  [[nodiscard]] const Job& job(const std::string& name) const;
  [[nodiscard]] const AgentEntry& agent(const std::string& name) const;

  /// The job with other values for some parameters. Throws a UsageError if it has no such parameter, a value does not
  /// suit, or it has a key and a full extract, whose baseline belongs to one set of values. Thread-safe.
  [[nodiscard]] Job job_with(const std::string& name, const Parameters& parameters) const;
};

/// `Catalog::hash` as people see it.
std::string config_label(int64_t hash);

/// Throws unless `name` suits an agent, a job, a step or a load. Such names are safe in a path and on a command line.
void check_name(const std::string& name);

/// Throws unless `name` is one such name, or JOB/VARIANT of up to 200 bytes.
void check_job_name(const std::string& name);

}  // namespace sluice::job
