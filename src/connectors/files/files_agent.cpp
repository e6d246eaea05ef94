#include "connectors/files/files_agent.h"

#include <utility>

#include "config/settings.h"
#include "connectors/files/file_extract.h"
#include "connectors/files/file_load.h"
#include "connectors/files/local_folder.h"

namespace sluice::connectors {
namespace {

struct FilesSettings {
  config::Text root;

  static void describe(config::Fields<FilesSettings>& fields) {
    fields.optional("root", &FilesSettings::root,
                    "The folder that paths start at and cannot leave. By default the config folder.");
  }
};

class FilesAgent : public Agent {
 public:
  explicit FilesAgent(std::shared_ptr<const Transport> transport) : transport_(std::move(transport)) {}

  [[nodiscard]] std::string check() const override { return transport_->check(); }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return read_file_extract(section, transport_);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    return read_file_load(section, transport_);
  }

 private:
  std::shared_ptr<const Transport> transport_;
};

std::unique_ptr<Agent> read_agent(config::Section& section) {
  config::Text root = config::read<FilesSettings>(section).root;
  if (root.empty()) root = config::Text(".", section.context().folder);
  return std::make_unique<FilesAgent>(local_folder(std::move(root)));
}

}  // namespace

AgentType files_type() {
  return {.name = "files",
          .summary = "A folder of CSV, TSV, JSON or JSON Lines files, plain or gzip.",
          .agent_shape = config::shape_of<FilesSettings>(),
          .extract_shape = file_extract_shape(),
          .load_shape = file_load_shape(),
          .read = read_agent};
}

}  // namespace sluice::connectors
