#include "connectors/run_template.h"

namespace sluice::connectors {

std::map<std::string, std::string> template_values(const RunInfo& run, const std::string& load) {
  return {
      {"job", run.job},
      {"load", load},
      {"run", std::to_string(run.number)},
      {"run_id", run.id},
      {"date", format_time(run.started, "%Y-%m-%d", run.timezone)},
      {"time", format_time(run.started, "%H%M%S", run.timezone)},
      {"timestamp", format_time(run.started, "%Y-%m-%d %H:%M:%S", run.timezone)},
  };
}

}  // namespace sluice::connectors
