#include "connectors/files/file_removal.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "config/settings.h"
#include "connectors/arguments.h"
#include "connectors/files/path_pattern.h"
#include "connectors/record_template.h"
#include "connectors/run_template.h"

namespace sluice::connectors {
namespace {

struct RemovalSettings {
  config::Text remove;
  Milliseconds older_than{};
  int keep_newest = 0;

  static void describe(config::Fields<RemovalSettings>& fields) {
    fields.required("remove", &RemovalSettings::remove,
                    "In place of `path`, for a job without a `key`: a pattern of files to remove, such as "
                    "\"out/*.csv\". It is a template, whose values are never wildcards.");
    fields.required("older_than", &RemovalSettings::older_than,
                    "Required with `remove`: how long before the run a file must last have been written.");
    fields.optional("keep_newest", &RemovalSettings::keep_newest, "With `remove`: how many matches stay, however old.")
        .between(0, std::numeric_limits<int>::max());
  }
};

class RemovalSink final : public Sink {
 public:
  RemovalSink(std::shared_ptr<const Transport> transport, RemovalSettings settings, RecordTemplate pattern,
              LoadRequest request)
      : transport_(std::move(transport)),
        settings_(std::move(settings)),
        pattern_(std::move(pattern)),
        request_(std::move(request)) {}

  Delivery upsert(const Changes& changes) override {
    return [this, &changes] {
      for (size_t row = 0; row < changes.size(); ++row)
        remove_old(
            PathPattern::filled([&](const auto& escape) { return pattern_.render(changes.after, row, escape); }));
      return std::vector<Verdict>();
    };
  }
  Delivery remove(const Changes& /*changes*/) override { fail("a load that removes files takes no deletes"); }
  void commit() override {}

 private:
  void remove_old(const PathPattern& pattern) const {
    std::vector<FileEntry> files = pattern.find(*transport_);
    std::erase_if(files, [](const FileEntry& file) { return file.is_link; });
    std::ranges::sort(files, std::greater{}, [](const FileEntry& file) { return std::tie(file.modified, file.path); });
    std::vector<std::string> faults;
    for (auto index = static_cast<size_t>(settings_.keep_newest); index < files.size(); ++index) {
      if (files[index].modified > request_.run.started - settings_.older_than) continue;
      request_.check_lease();
      try {
        remove_unless_changed(files[index]);
      } catch (const Error& error) {
        faults.emplace_back(error.what());
      }
    }
    if (!faults.empty()) fail("{} could not be removed: {}", counted(faults.size(), "file"), faults.front());
  }

  void remove_unless_changed(const FileEntry& file) const {
    const std::optional<FileEntry> now = transport_->describe(file.path);
    if (!now || now->modified != file.modified) return;
    transport_->remove(file.path);
    request_.count_deleted(1);
  }

  std::shared_ptr<const Transport> transport_;
  RemovalSettings settings_;
  RecordTemplate pattern_;
  LoadRequest request_;
};

class FileRemoval final : public Destination {
 public:
  FileRemoval(config::Section& section, std::shared_ptr<const Transport> transport)
      : transport_(std::move(transport)),
        settings_(config::read<RemovalSettings>(section)),
        arguments_(template_values(section.context().arguments)) {
    if (!section.context().appends)
      section.report("remove", "`remove` is for a job without a `key`. Give it a job of `kind = \"action\"`.");
    if (settings_.remove.empty()) return;
    section.attempt("remove", [&] { path_within_root(expr::Template(settings_.remove.written()).text()); });
  }

  [[nodiscard]] Traits traits() const override { return {.immediate = true, .acts = true}; }
  [[nodiscard]] std::string place() const override { return transport_->place(settings_.remove.resolve()); }
  void check_layout(const Layout& layout) const override {
    static_cast<void>(bind(settings_.remove.written(), {.layout = layout}));
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    const auto transport = transport_->heeding(request.run.oversight.stop);
    static_cast<void>(transport->check());
    return std::make_unique<RemovalSink>(transport, settings_, bind(settings_.remove.resolve(), request), request);
  }

 private:
  [[nodiscard]] RecordTemplate bind(const std::string& pattern, const LoadRequest& request) const {
    std::map<std::string, std::string> values = arguments_;
    values.merge(template_values(request.run, request.load));
    return {expr::Template(pattern), request.layout.schema, values};
  }

  std::shared_ptr<const Transport> transport_;
  RemovalSettings settings_;
  std::map<std::string, std::string> arguments_;
};

}  // namespace

config::Shape file_removal_shape() { return config::shape_of<RemovalSettings>(); }

std::unique_ptr<Destination> read_file_removal(config::Section& section, std::shared_ptr<const Transport> transport) {
  return std::make_unique<FileRemoval>(section, std::move(transport));
}

}  // namespace sluice::connectors
