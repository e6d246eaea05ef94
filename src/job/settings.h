#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "diff/duplicates.h"
#include "job/api_settings.h"
#include "job/job.h"
#include "job/parameters.h"
#include "job/retention.h"
#include "job/schedule_settings.h"
#include "safeguard/limits.h"
#include "steps/settings.h"
#include "zone/config.h"

/// The keys that every agent, job, extract, step and load has, whatever its type.
namespace sluice::job {

using config::Subtable;
using steps::Names;

struct RootSettings {
  config::Map<Subtable> agents;
  config::Map<Subtable> jobs;
  ApiSettings api;
  Retention retention;
  zone::Settings zone;
  config::Map<Subtable> notifications;
  config::Map<Subtable> tests;

  static void describe(config::Fields<RootSettings>& fields);
};

struct AgentSettings {
  std::string type;
  std::string description;
  safeguard::Limits safeguard;

  static void describe(config::Fields<AgentSettings>& fields);
};

/// What a load that has no baseline starts from.
enum class FirstBaseline { empty, destination };

inline std::vector<std::string> choices_of(FirstBaseline /*unused*/) { return {"empty", "destination"}; }

struct JobSettings {
  std::string description;
  JobKind kind = JobKind::batch;
  bool enabled = true;
  std::vector<std::string> key;
  std::vector<std::string> sensitive;
  std::string parent;
  ScheduleSetting schedule;
  std::string timezone = "UTC";
  Subtable extract;
  config::Map<Subtable> extracts;
  std::vector<Subtable> steps;
  std::vector<Subtable> loads;
  std::vector<Subtable> on;
  std::vector<std::string> after;
  safeguard::Limits safeguard;
  FirstBaseline baseline = FirstBaseline::empty;
  std::string pool{default_pool};
  int threads = 0;
  Milliseconds timeout{};
  int retries = 0;
  Milliseconds retry_backoff = std::chrono::minutes(1);
  config::Map<Argument> params;
  config::Map<Subtable> variants;
  bool variants_only = false;
  config::SecretText token;
  int max_waiting = 100'000;
  Subtable reply;

  static void describe(config::Fields<JobSettings>& fields);
};

/// What is not written is as in the job.
struct VariantSettings {
  config::Map<Argument> params;
  config::Map<std::string> agents;
  safeguard::Limits safeguard;
  std::optional<std::string> pool;
  std::optional<ScheduleSetting> schedule;
  std::optional<std::vector<std::string>> after;
  std::optional<std::string> timezone;
  std::optional<bool> enabled;
  std::string description;

  static void describe(config::Fields<VariantSettings>& fields);
};

/// Of every extract, beside `steps::CastSettings`.
struct ExtractSettings {
  std::string agent;

  static void describe(config::Fields<ExtractSettings>& fields);
};

struct OwnExtractSettings {
  std::optional<diff::OnDuplicate> duplicates;
  std::optional<bool> delta;
  std::string delete_when;
  Scope scope;

  static void describe(config::Fields<OwnExtractSettings>& fields);
};

struct FurtherExtractSettings {
  Milliseconds refresh{};

  static void describe(config::Fields<FurtherExtractSettings>& fields);
};

struct StepSettings {
  std::string type;
  std::string name;
  Names from;

  static void describe(config::Fields<StepSettings>& fields);
};

struct ReplySettings {
  std::string from;
  std::string where;
  std::vector<std::string> columns{"*"};
  std::string body;
  std::string content_type;

  static void describe(config::Fields<ReplySettings>& fields);
};

struct LoadSettings {
  std::string agent;
  std::string name;
  bool enabled = true;
  std::string from;
  std::string where;
  std::vector<std::string> columns{"*"};
  std::vector<std::string> key;
  safeguard::Limits safeguard;
  std::optional<FirstBaseline> baseline;

  static void describe(config::Fields<LoadSettings>& fields);
};

}  // namespace sluice::job

template <>
struct sluice::config::Codec<sluice::job::Scope> {
  static Shape shape() { return Codec<job::Names>::shape(); }
  static job::Scope decode(const Node& node, Context& context);
};
