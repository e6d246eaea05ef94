#include "connectors/files/file_load.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "config/settings.h"
#include "connectors/arguments.h"
#include "connectors/files/append_sink.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/written_file.h"
#include "connectors/run_template.h"
#include "expr/template.h"

namespace sluice::connectors {
namespace {

enum class Write { full, changes };

std::vector<std::string> choices_of(Write /*unused*/) { return {"full", "changes"}; }

struct LoadSettings {
  config::Text path;
  Write write = Write::full;
  std::string format;

  static void describe(config::Fields<LoadSettings>& fields) {
    fields.required(
        "path", &LoadSettings::path,
        "The file to write, from `root`: a template that may use {{job}}, {{load}}, {{run}}, {{run_id}}, "
        "{{date}}, {{time}}, {{timestamp}}, parameters and, in a job without a `key`, {{batch}} and the {{file}}, "
        "{{stem}} and {{extension}} of the file being taken. If it ends in .gz, records are compressed.");
    fields.optional("write", &LoadSettings::write,
                    R"("full" replaces the file with every record. "changes" writes the run's inserts, updates and )"
                    "deletes to a new file, if there are any. A job without a `key` leaves this out to write its "
                    "records to new files.");
    fields
        .optional("format", &LoadSettings::format,
                  "By default the extension tells, as for an extract. Bytes are written as they are.")
        .one_of(formats::writable_format_names());
  }
};

using Values = std::map<std::string, std::string>;

/// What a path may say about the file that the records come from.
Values file_values(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  const size_t dot = formats::extension_start(name);
  return {{"file", name}, {"stem", name.substr(0, dot)}, {"extension", name.substr(std::min(dot + 1, name.size()))}};
}

bool has_write_options(const config::Section& section) {
  return std::ranges::any_of(config::shape_of<formats::WriteOptions>().parts,
                             [&](const config::Shape& key) { return section.has(key.name); });
}

uint64_t count_records(Source& source) {
  uint64_t count = 0;
  run_ordered(cpu_allowance(), [&]() -> Work {
    Piece piece = source.next();
    if (!piece) return {};
    return [&count, piece = std::move(piece)](unsigned) -> Finish {
      return [&count, rows = piece().rows()] { count += rows; };
    };
  });
  return count;
}

class FileDestination : public Destination {
 public:
  FileDestination(config::Section& section, std::shared_ptr<const Transport> transport)
      : transport_(std::move(transport)),
        settings_(config::read<LoadSettings>(section)),
        options_(config::read<formats::WriteOptions>(section)),
        has_options_(has_write_options(section)),
        arguments_(template_values(section.context().arguments)),
        appends_(section.context().appends) {
    if (const config::Node* write = section.table().find("write");
        appends_ && write != nullptr && write->text == "full") {
      section.report("write", R"(a job without a `key` adds a new file each time, so it cannot write "full". )"
                              "Remove `write`, or give the job a `key`");
    }
    options_.check(section);
    if (settings_.path.empty()) return;
    section.attempt("path", [&] {
      check_names();
      if (settings_.path.has_references()) return;
      const std::string path = path_with(
          run_values({.run = {.job = "job", .id = "0"}, .load = "load", .delivery = "0", .file = "file.input"}));
      const bool is_format_reported = section.has("format") && settings_.format.empty();
      if (!is_format_reported && !path.ends_with(".input") && !path.ends_with(".input.gz")) sample_path_ = path;
    });
    try {
      if (const auto type = foreseen_type()) type->report_foreign_settings(section);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only `check_layout` can tell whether it needs a format
    }
  }

  [[nodiscard]] Traits traits() const override {
    return {.whole = is_whole(), .atomic = true, .takes_bytes = appends_, .drafts = true, .readable = is_whole()};
  }

  void check_layout(const Layout& layout) const override {
    const bool is_bytes = layout.schema.is_bytes();
    if (is_bytes && (has_options_ || (!settings_.format.empty() && settings_.format != "bytes"))) {
      fail(
          "it is given bytes, and writes them as they are. Remove the settings of a format, or put a `decode` step "
          "before it.");
    }
    const auto type = is_bytes ? formats::FileType::bytes() : foreseen_type();
    if (type) static_cast<void>(type->encoder(layout, content(), options_));
  }

  [[nodiscard]] std::string place() const override {
    Values unexpanded = run_values({});
    for (auto& [name, value] : unexpanded) value = "{{" + name + "}}";
    return transport_->place(path_with(std::move(unexpanded)));
  }

  [[nodiscard]] std::optional<uint64_t> count_existing(const LoadRequest& request) const override {
    if (!is_whole()) return std::nullopt;
    try {
      const auto contents = read_back(request);
      return contents ? std::optional(count_records(*contents)) : std::nullopt;
    } catch (const Error& error) {
      fail("cannot count the records of the file that this load would replace; move it away if it is not needed. {}",
           error.what());
    }
  }

  [[nodiscard]] std::shared_ptr<Contents> read_back(const LoadRequest& request) const override {
    return read_written_file(*transport_for(request), target(request), request.layout);
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    return (appends_ ? open_append_sink : open_file_sink)(transport_for(request), target(request), request);
  }

  [[nodiscard]] bool settle(const LoadRequest& request, const std::string& ticket) const override {
    return settle_append(*transport_for(request), ticket);
  }

  void sweep(const LoadRequest& request, const std::function<bool(const std::string&)>& is_abandoned) const override {
    sweep_appends(*transport_for(request), staging_folder(), request, is_abandoned);
  }

 private:
  [[nodiscard]] std::shared_ptr<const Transport> transport_for(const LoadRequest& request) const {
    return transport_->heeding(request.run.oversight.stop);
  }

  [[nodiscard]] bool is_whole() const { return !appends_ && settings_.write == Write::full; }
  [[nodiscard]] std::string pattern() const { return path_within_root(settings_.path.resolve()); }

  [[nodiscard]] Values run_values(const LoadRequest& request) const {
    Values values = template_values(request.run, request.load);
    if (!appends_) return values;
    values.emplace("batch", request.delivery);
    for (const auto& [name, value] : file_values(request.file)) {
      if (!arguments_.contains(name)) values.emplace(name, value);
    }
    return values;
  }

  void check_names() const {
    const expr::Template written(settings_.path.written());
    Values known = run_values({});
    Values parameters = arguments_;
    known.merge(parameters);
    written.check_names(known);
    // Merging has left the parameters that have one of the run's names.
    for (const auto& [name, value] : parameters) {
      Values others = known;
      others.erase(name);
      try {
        written.check_names(others);
      } catch (const Error&) {
        fail("{{{{{}}}}} is both a parameter and one of the run's own names. Rename the parameter", name);
      }
    }
  }

  [[nodiscard]] std::string path_with(Values values) const {
    values.insert(arguments_.begin(), arguments_.end());
    return path_within_root(expr::Template(pattern()).render(values, expr::Escape::path));
  }

  [[nodiscard]] std::string staging_folder() const {
    const std::string text = pattern();
    const size_t last_fixed_slash = text.rfind('/', text.find("{{"));
    return last_fixed_slash == std::string::npos ? "" : text.substr(0, last_fixed_slash);
  }

  [[nodiscard]] formats::Content content() const {
    return settings_.write == Write::full ? formats::Content::records : formats::Content::changes;
  }

  /// That of a file of records, if the config alone tells it. Throws if the extension names none.
  [[nodiscard]] std::optional<formats::FileType> foreseen_type() const {
    if (sample_path_.empty() && settings_.format.empty()) return std::nullopt;
    return formats::FileType::of(sample_path_, settings_.format);
  }

  void check_file_is_known(const LoadRequest& request) const {
    if (!appends_ || !request.file.empty()) return;
    const expr::Template path(pattern());
    for (const std::string& name : path.names()) {
      if (!file_values("").contains(name) || arguments_.contains(name)) continue;
      fail("`path` uses {{{{{}}}}}, but these records do not come from a file", name);
    }
  }

  [[nodiscard]] FileTarget target(const LoadRequest& request) const {
    check_file_is_known(request);
    const std::string path = path_with(run_values(request));
    return {.path = path,
            .staging_folder = staging_folder(),
            .type = request.layout.schema.is_bytes() ? formats::FileType::bytes()
                                                     : formats::FileType::of(path, settings_.format),
            .content = content(),
            .options = options_};
  }

  std::shared_ptr<const Transport> transport_;
  LoadSettings settings_;
  formats::WriteOptions options_;
  bool has_options_;
  Values arguments_;
  bool appends_;
  /// A path that it might write, unless its extension comes from the environment or the input.
  std::string sample_path_;
};

}  // namespace

config::Shape file_load_shape() { return config::shape_of<LoadSettings, formats::WriteOptions>(); }

std::unique_ptr<Destination> read_file_load(config::Section& section, std::shared_ptr<const Transport> transport) {
  return std::make_unique<FileDestination>(section, std::move(transport));
}

}  // namespace sluice::connectors
