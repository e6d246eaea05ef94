#include "connectors/files/files_agent.h"

#include <utility>

#include "config/settings.h"
#include "connectors/files/file_extract.h"
#include "connectors/files/file_load.h"
#include "connectors/files/file_removal.h"
#include "connectors/files/local_folder.h"
#include "connectors/files/path_pattern.h"

namespace sluice::connectors {
namespace {

struct FilesSettings {
  config::Text root;

  static void describe(config::Fields<FilesSettings>& fields) {
    fields.optional("root", &FilesSettings::root,
                    "The folder that paths start at and cannot leave. By default the config folder.");
  }
};

/// The files that a config refers to, such as secrets, can have any name.
void refuse_sweeping(const std::string& pattern) {
  if (pattern.ends_with('*') && PathPattern(pattern).folder().empty()) {
    fail(
        "the agent has no `root`, so this pattern could match any file of the config folder. Set `root`, or name a "
        "folder or an extension in the pattern.");
  }
}

class FilesAgent : public Agent {
 public:
  FilesAgent(std::shared_ptr<const Transport> transport, bool is_config_folder)
      : transport_(std::move(transport)), is_config_folder_(is_config_folder) {}

  [[nodiscard]] std::string check() const override { return transport_->check(); }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return read_file_extract(section, transport_);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    const config::Node* pattern = section.table().find("remove");
    if (pattern == nullptr) return read_file_load(section, transport_);
    if (is_config_folder_) section.attempt("remove", [&] { refuse_sweeping(pattern->text); });
    return read_file_removal(section, transport_);
  }

 private:
  std::shared_ptr<const Transport> transport_;
  bool is_config_folder_;
};

std::unique_ptr<Agent> read_agent(config::Section& section) {
  config::Text root = config::read<FilesSettings>(section).root;
  const bool is_config_folder = root.empty();
  if (is_config_folder) root = config::Text(".", section.context().folder);
  return std::make_unique<FilesAgent>(local_folder(std::move(root), section.context().folder), is_config_folder);
}

/// The keys of both kinds of load, of which each requires only its own.
config::Shape load_shape() {
  config::Shape shape = file_load_shape();
  for (const config::Shape& key : file_removal_shape().parts) shape.parts.push_back(key);
  for (config::Shape& key : shape.parts) key.required = false;
  return shape;
}

}  // namespace

AgentType transport_type(std::string name, std::string summary, config::Shape agent_shape,
                         std::shared_ptr<const Transport> (*read)(config::Section&)) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .agent_shape = std::move(agent_shape),
          .extract_shape = file_extract_shape(),
          .load_shape = load_shape(),
          .read = [read](config::Section& section) { return std::make_unique<FilesAgent>(read(section), false); }};
}

AgentType files_type() {
  return {.name = "files",
          .summary = "A folder of CSV, JSON, XML, fixed-width, xlsx or any other files, plain or gzip.",
          .agent_shape = config::shape_of<FilesSettings>(),
          .extract_shape = file_extract_shape(),
          .load_shape = load_shape(),
          .read = read_agent};
}

}  // namespace sluice::connectors
