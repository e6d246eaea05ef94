#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "diff/duplicates.h"
#include "record/schema.h"
#include "safeguard/limits.h"

/// The keys that every agent, job, extract, step and load has, whatever its type.
namespace sluice::job {

using config::Subtable;

struct RootSettings {
  config::Map<Subtable> agents;
  config::Map<Subtable> jobs;

  static void describe(config::Fields<RootSettings>& fields);
};

struct AgentSettings {
  std::string type;
  std::string description;
  safeguard::Limits safeguard;

  static void describe(config::Fields<AgentSettings>& fields);
};

struct JobSettings {
  std::string description;
  std::string kind = "batch";
  bool enabled = true;
  std::vector<std::string> key;
  std::vector<std::string> sensitive;
  std::string schedule;
  std::string timezone = "UTC";
  Subtable extract;
  std::vector<Subtable> steps;
  std::vector<Subtable> loads;
  safeguard::Limits safeguard;

  static void describe(config::Fields<JobSettings>& fields);
};

/// A Type that users can declare.
enum class DeclaredType : unsigned char {};
std::vector<std::string> choices_of(DeclaredType /*unused*/);

struct ExtractSettings {
  std::string agent;
  config::Map<DeclaredType> types;
  std::string date_format;
  std::string timestamp_format;
  std::string decimal_mark;
  diff::OnDuplicate duplicates = diff::OnDuplicate::fail;

  static void describe(config::Fields<ExtractSettings>& fields);
};

struct StepSettings {
  std::string type;
  std::string name;
  std::string from;

  static void describe(config::Fields<StepSettings>& fields);
};

struct LoadSettings {
  std::string agent;
  std::string name;
  bool enabled = true;
  std::string from;
  std::string where;
  std::vector<std::string> columns{"*"};
  safeguard::Limits safeguard;

  static void describe(config::Fields<LoadSettings>& fields);
};

}  // namespace sluice::job
