#include "run/name_agent.h"

#include "connectors/files/file_extract.h"

namespace sluice::run {
namespace {

/// A server of files and a directory name their agent themselves, since they are also called outside a run's pipeline.
std::string label_unless_in(std::string_view error, const std::string& agent) {
  std::string label = fmt::format("agent \"{}\"", agent);
  return error.find(label) == std::string_view::npos ? label : "";
}

}  // namespace

std::string agent_label(const job::Extract& extract, std::string_view error) {
  const connectors::Origin* origin = extract.origin.get();
  const bool names_itself = origin == nullptr || origin->queue() != nullptr || origin->files() != nullptr ||
                            connectors::single_file_of(*origin) != nullptr;
  return names_itself ? "" : label_unless_in(error, extract.agent);
}

std::string naming_agent(const job::Load& load, const std::string& error) {
  const std::string label = load.name == load.agent ? "" : label_unless_in(error, load.agent);
  return label.empty() ? error : fmt::format("{}: {}", label, error);
}

}  // namespace sluice::run
