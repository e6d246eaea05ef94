#include "connectors/files/file_load.h"

#include <array>
#include <utility>

#include "base/parallel.h"
#include "config/settings.h"
#include "connectors/files/file_sink.h"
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
  std::optional<formats::Delimiter> delimiter;

  static void describe(config::Fields<LoadSettings>& fields) {
    fields.required("path", &LoadSettings::path,
                    "The file to write, from `root`: a template that may use {{job}}, {{load}}, {{run}}, {{run_id}}, "
                    "{{date}}, {{time}} and {{timestamp}}. If it ends in .gz, it is compressed.");
    fields.optional("write", &LoadSettings::write,
                    R"("full" replaces the file with every record. "changes" writes the run's inserts, updates and )"
                    "deletes to a new file, if there are any.");
    fields.optional("format", &LoadSettings::format, "By default the extension tells, as for an extract.")
        .one_of(formats::format_names());
    fields.optional("delimiter", &LoadSettings::delimiter,
                    "CSV: the character between cells. By default a comma, or a tab for TSV.");
  }
};

bool is_empty(formats::ByteReader& content) {
  std::array<char, 16> start{};
  const size_t size = content.read(start);
  content.rewind();
  return size < start.size() && std::string_view(start.data(), size).find_first_not_of(" \r\n") == std::string::npos;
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
      : transport_(std::move(transport)), settings_(config::read<LoadSettings>(section)) {
    if (settings_.path.empty() || settings_.path.has_references()) return;
    if (section.has("format") && settings_.format.empty()) return;
    section.attempt("path", [&] { target({.job = "job", .id = "0"}, "load").type.report_foreign_settings(section); });
  }

  [[nodiscard]] Traits traits() const override { return {.whole = settings_.write == Write::full, .atomic = true}; }

  [[nodiscard]] std::string place() const override { return transport_->place(pattern()); }

  [[nodiscard]] std::optional<uint64_t> count_existing(const LoadRequest& request) const override {
    const FileTarget file = target(request.run, request.load);
    if (settings_.write != Write::full || !transport_->exists(file.path)) return std::nullopt;
    try {
      auto content = file.type.unpack(transport_->read(file.path));
      if (is_empty(*content)) return 0;
      const formats::ReadOptions options{
          .delimiter = settings_.delimiter, .exact = true, .expected_columns = request.layout.schema.names()};
      return count_records(*file.type.read(std::move(content), options));
    } catch (const Error& error) {
      fail("cannot count the records of the file that this load would replace; move it away if it is not needed. {}",
           error.what());
    }
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    return open_file_sink(transport_, target(request.run, request.load), request);
  }

 private:
  [[nodiscard]] std::string pattern() const { return path_within_root(settings_.path.resolve()); }

  [[nodiscard]] FileTarget target(const RunInfo& run, const std::string& load) const {
    const std::string text = pattern();
    const expr::Template path_template(text);
    const auto values = template_values(run, load);
    path_template.check_names(values);
    const std::string path = path_within_root(path_template.render(values, expr::Escape::path));
    const auto type = formats::FileType::of(path, settings_.format);
    const size_t last_fixed_slash = text.rfind('/', text.find("{{"));
    return {.path = path,
            .staging_folder = last_fixed_slash == std::string::npos ? "" : text.substr(0, last_fixed_slash),
            .type = type,
            .content = settings_.write == Write::full ? formats::Content::records : formats::Content::changes,
            .delimiter = settings_.delimiter ? settings_.delimiter->byte : type.format->usual_delimiter};
  }

  std::shared_ptr<const Transport> transport_;
  LoadSettings settings_;
};

}  // namespace

config::Shape file_load_shape() { return config::shape_of<LoadSettings>(); }

std::unique_ptr<Destination> read_file_load(config::Section& section, std::shared_ptr<const Transport> transport) {
  return std::make_unique<FileDestination>(section, std::move(transport));
}

}  // namespace sluice::connectors
