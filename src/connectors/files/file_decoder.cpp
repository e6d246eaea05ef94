#include "connectors/files/file_decoder.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "config/settings.h"
#include "connectors/files/empty_delta.h"
#include "connectors/files/manifest.h"
#include "formats/unicode.h"
#include "record/relay_source.h"

namespace sluice::connectors {
namespace {

Schema with_file_column(Schema schema, const std::string& column) {
  if (schema.is_bytes()) fail("bytes have no columns, so `file_column` cannot add one. Use {{{{file}}}} in the load.");
  if (schema.find(column))
    fail("the file has a column {} of its own. Give `file_column` another name.", quoted_value(column));
  // A source with no records may be unable to name its columns, and must not seem to have only this one.
  if (!schema.empty()) schema.add({.name = column});
  return schema;
}

/// Adds the last column of `schema`, which has one value throughout.
class WidenedSource final : public RelaySource {
 public:
  WidenedSource(std::unique_ptr<Source> source, Schema schema, std::optional<std::string> text)
      : RelaySource(std::move(source)), schema_(std::move(schema)), text_(std::move(text)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    Piece piece = RelaySource::next();
    if (!piece) return {};
    return [this, piece = std::move(piece)] {
      Batch batch = piece();
      const Value value = text_ ? batch.add_arena().copy(Kind::text, *text_) : Value::null();
      std::ranges::fill(batch.add_column(), value);
      return batch;
    };
  }

 private:
  Schema schema_;
  std::optional<std::string> text_;
};

class DeltaSource final : public RelaySource {
 public:
  using RelaySource::RelaySource;

  [[nodiscard]] Coverage coverage() const override { return Coverage::delta; }
};

size_t count_members(const formats::Zip& zip, const std::string& member) {
  return std::ranges::count(zip.list(), ascii_lower(member), ascii_lower);
}

std::unique_ptr<formats::ByteReader> require_member(const formats::Zip& zip, const std::string& member) {
  // Programs differ in which of them they take.
  if (count_members(zip, member) > 1) fail("{} has several members named {}", zip.name(), quoted_value(member));
  if (auto found = zip.open(member)) return found;
  const std::vector<std::string> names = zip.list();
  fail("{} has no member {}. It holds {}.", zip.name(), quoted_value(member),
       names.empty() ? "nothing" : printable(join(names), 400));
}

void check_takes_trailer(const formats::FileType& type) {
  const std::string& format = type.format->name;
  if (format != "csv" && format != "tsv" && format != "fixed" && format != "jsonl")
    fail("`trailer` does not apply to the format {}, whose records are not lines", format);
}

}  // namespace

void FileDecoder::Settings::describe(config::Fields<Settings>& fields) {
  fields.optional("format", &Settings::format, "By default each file's extension tells.")
      .one_of(formats::format_names());
  fields.optional("file_column", &Settings::file_column, "A column to add, which holds the file's name.");
  fields.optional("optional_columns", &Settings::optional_columns, "Columns that are NULL if the file lacks them.");
  fields.optional("member", &Settings::member, "The file to read within the zip archive at `path`.");
  fields.optional("manifest", &Settings::manifest,
                  "A CSV file, in the zip or else beside the file, which says each time whether the file is `bulk`, "
                  "`delta` or `absent`.");
  fields.optional("trailer", &Settings::trailer,
                  R"(The form of a last line that counts the records, such as "TRAILER,{{count}}". `{{lines}}` )"
                  "counts every line of the file instead, and `*` and `?` are wildcards.");
}

FileDecoder::FileDecoder(config::Section& section)
    : settings_(config::read<Settings>(section)), options_(config::read<formats::ReadOptions>(section)) {
  options_.check(section);
  if (const config::Node* form = section.table().find("trailer");
      form != nullptr && form->kind == config::Node::Kind::string)
    section.attempt("trailer", [&] { trailer_.emplace(settings_.trailer); });
  if (section.has("optional_columns") && (section.has("columns") || section.has("fields")))
    section.report("optional_columns", "`optional_columns` cannot go with a list of all the columns. Remove one.");
}

config::Shape FileDecoder::shape() { return config::shape_of<Settings, formats::ReadOptions>(); }

void FileDecoder::check(config::Section& section, const std::string& path) {
  // A `format` that is written and empty has been reported.
  if (settings_.format.empty() && ((path.empty() && !reads_zip()) || section.has("format"))) return;
  const formats::FileType type = type_of(path);
  type.report_foreign_settings(section);
  if (trailer_) section.attempt("trailer", [&] { check_takes_trailer(type); });
  known_columns_ = type.known_columns(options_);
  if (known_columns_ && !settings_.file_column.empty())
    section.attempt("file_column", [&] { known_columns_ = with_file_column(*known_columns_, settings_.file_column); });
}

formats::FileType FileDecoder::type_of(const std::string& name) const {
  if (!reads_zip() && settings_.format.empty() && ascii_lower(name).ends_with(".zip"))
    fail("{} is a zip archive. Name the file to read in it with `member`.", quoted_value(name));
  return formats::FileType::of(reads_zip() ? settings_.member : name, settings_.format);
}

std::unique_ptr<formats::ByteReader> FileDecoder::unpack(std::unique_ptr<formats::ByteReader> file,
                                                         const std::string& name) const {
  if (reads_zip()) file = require_member(formats::Zip(std::move(file)), settings_.member);
  return type_of(name).unpack(std::move(file));
}

std::unique_ptr<Source> FileDecoder::open(std::unique_ptr<formats::ByteReader> file, const std::string& name,
                                          const std::vector<std::string>& expected_columns) const {
  if (reads_zip()) return open(formats::Zip(std::move(file)), name, expected_columns);
  return decode(std::move(file), name, expected_columns);
}

std::unique_ptr<Source> FileDecoder::open(const formats::Zip& zip, const std::string& name,
                                          const std::vector<std::string>& expected_columns) const {
  const auto open_member = [&] { return decode(require_member(zip, settings_.member), name, expected_columns); };
  if (manifest().empty()) return open_member();
  const bool exists = count_members(zip, settings_.member) > 0;
  return open_listed(require_member(zip, manifest()), settings_.member, exists, open_member);
}

std::unique_ptr<Source> FileDecoder::open_listed(std::unique_ptr<formats::ByteReader> manifest, const std::string& path,
                                                 bool exists,
                                                 const std::function<std::unique_ptr<Source>()>& open) const {
  const std::string manifest_name = manifest->name();
  const Listing listing = find_listing(std::move(manifest), path);
  if (listing == Listing::full) return open();
  if (listing == Listing::delta) return std::make_unique<DeltaSource>(open());
  if (listing == Listing::unlisted && exists)
    fail("{} does not say whether {} is bulk or a delta", manifest_name, path);
  return std::make_unique<EmptyDelta>(known_columns_.value_or(Schema()), path);
}

std::unique_ptr<Source> FileDecoder::decode(std::unique_ptr<formats::ByteReader> file, const std::string& name,
                                            std::vector<std::string> expected_columns) const {
  const std::string& file_column = settings_.file_column;
  std::erase_if(expected_columns, [&](const std::string& column) {
    return names_column({&file_column, 1}, column) || names_column(settings_.optional_columns, column);
  });
  formats::ReadOptions options = options_;
  options.expected_columns = std::move(expected_columns);
  const formats::FileType type = type_of(name);
  const auto read = [&](std::unique_ptr<formats::ByteReader> content) {
    return type.read(std::move(content), std::move(options));
  };
  if (trailer_) {
    check_takes_trailer(type);
    options.encoding.clear();
  }
  file = type.unpack(std::move(file));
  std::unique_ptr<Source> source =
      trailer_ ? trailer_->read(std::move(file), options_.encoding, read) : read(std::move(file));

  for (const std::string& column : settings_.optional_columns) {
    Schema schema = source->schema();
    if (schema.empty() || schema.is_bytes() || schema.find(column)) continue;
    schema.add({.name = column});
    source = std::make_unique<WidenedSource>(std::move(source), std::move(schema), std::nullopt);
  }
  if (file_column.empty()) return source;
  if (formats::find_invalid_utf8(name)) fail("the file's name is not valid UTF-8, so `file_column` cannot hold it");
  Schema schema = with_file_column(source->schema(), file_column);
  return std::make_unique<WidenedSource>(std::move(source), std::move(schema), name);
}

}  // namespace sluice::connectors
