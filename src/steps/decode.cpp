#include "steps/decode.h"

#include <array>
#include <utility>

#include "config/settings.h"
#include "formats/scratch_bytes.h"
#include "record/relay_source.h"
#include "steps/decode_column.h"

namespace sluice::steps {
namespace {

struct DecodeSettings {
  std::string format;
  std::optional<bool> gzip;
  std::string column;
  bool many = false;

  static void describe(config::Fields<DecodeSettings>& fields) {
    std::vector<std::string> formats = formats::format_names();
    std::erase(formats, "bytes");
    fields.required("format", &DecodeSettings::format, "What the bytes or the values hold.").one_of(std::move(formats));
    fields.optional("gzip", &DecodeSettings::gzip,
                    "Whether they are compressed. By default bytes tell by their start, and values are not.");
    fields.optional("column", &DecodeSettings::column,
                    "Take records, and decode the value in this column into `columns`, which are added to them.");
    fields.optional("many", &DecodeSettings::many,
                    "With `column`: a value is like a file, and each record in it gives a copy of its own record.");
  }
};

struct Decoding {
  std::string format;
  std::optional<bool> gzip;
  formats::ReadOptions options;
};

/// Stops a reader's pass over it when the run is stopped.
class Content final : public formats::ScratchBytes {
 public:
  explicit Content(std::stop_token stop) : ScratchBytes("the content"), stop_(std::move(stop)) {}

  size_t read(std::span<char> buffer) override {
    if (stop_.stop_requested()) fail("decoding was stopped");
    return ScratchBytes::read(buffer);
  }

  bool is_gzip() {
    std::array<char, 2> start{};
    read(start);
    rewind();
    return start == std::array{'\x1F', '\x8B'};
  }

 private:
  std::stop_token stop_;
};

Schema all_sensitive(Schema schema) {
  schema.mark_sensitive(schema.names());
  return schema;
}

class SensitiveSource final : public RelaySource {
 public:
  explicit SensitiveSource(std::unique_ptr<Source> source)
      : RelaySource(std::move(source)), schema_(all_sensitive(RelaySource::schema())) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }

 private:
  Schema schema_;
};

class Decode final : public Step {
 public:
  Decode(Decoding decoding, std::span<const Schema> inputs, const Context& context)
      : decoding_(std::move(decoding)),
        type_(formats::FileType::of("", decoding_.format)),
        is_sensitive_(inputs[0][0].sensitive),
        stop_(context.stop) {}

  [[nodiscard]] std::vector<Schema> outputs() const override {
    const std::optional<Schema> known = type_.known_columns(decoding_.options);
    if (!known) return {};
    return {is_sensitive_ ? all_sensitive(*known) : *known};
  }

  Finish gather(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    return [this, batch = batch.unmarked()] {
      if (!content_) content_ = std::make_unique<Content>(stop_);
      for (const Value value : batch.column(0)) content_->write(value.view());
    };
  }

  std::unique_ptr<Source> end_gathering() override {
    if (!content_) content_ = std::make_unique<Content>(stop_);
    type_.gzip = decoding_.gzip.value_or(content_->is_gzip());
    auto source = type_.read(type_.unpack(std::move(content_)), decoding_.options);
    if (is_sensitive_) return std::make_unique<SensitiveSource>(std::move(source));
    return source;
  }

 private:
  Decoding decoding_;
  formats::FileType type_;
  bool is_sensitive_;
  std::stop_token stop_;
  std::unique_ptr<Content> content_;
};

Definition read_decode(config::Section& section) {
  const auto settings = config::read<DecodeSettings>(section);
  auto options = config::read<formats::ReadOptions>(section);
  options.check(section);
  if (settings.format.empty()) return {};
  auto type = formats::FileType::of("", settings.format);
  type.report_foreign_settings(section);
  if (!section.has("column")) {
    if (settings.many) section.report("many", "`many` needs the `column` whose values hold the records");
    return {.bind = binder<Decode>(Decoding{settings.format, settings.gzip, std::move(options)}),
            .gathers = true,
            .has_own_lines = true,
            .takes_bytes = true};
  }

  const std::optional<Schema> columns = type.known_columns(options);
  if (!columns) section.report("column", "with a `column`, list what to take from its values in `columns`");
  type.gzip = settings.gzip.value_or(false);
  if (!options.delimiter) options.delimiter = {type.format->usual_delimiter};
  if (!options.header && settings.format != "xlsx") options.header = false;
  if (settings.format == "xml" && !settings.many && options.records.empty()) options.records = "/*";
  return {.bind = decode_column({settings.column, type, std::move(options), columns.value_or(Schema()), settings.many}),
          .repeats_lines = settings.many};
}

}  // namespace

StepType decode_type() {
  return {.name = "decode",
          .summary = "Turns bytes into records, or the text in one column into more columns.",
          .shape = config::shape_of<DecodeSettings, formats::ReadOptions>(),
          .read = read_decode,
          .takes = "bytes"};
}

}  // namespace sluice::steps
