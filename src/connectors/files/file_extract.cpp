#include "connectors/files/file_extract.h"

#include <utility>

#include "connectors/files/file_set.h"
#include "connectors/files/single_file.h"

namespace sluice::connectors {
namespace {

struct ExtractSettings {
  config::Text path;

  static void describe(config::Fields<ExtractSettings>& fields) {
    fields.required("path", &ExtractSettings::path,
                    "The file to read, from `root`, or a pattern such as \"in/*.csv\" whose files are each taken once. "
                    "It may use `{{parameter}}`. A file that ends in .gz is inflated.");
  }
};

class FileOrigin : public Origin {
 public:
  FileOrigin(config::Section& section, std::shared_ptr<const Transport> transport)
      : transport_(std::move(transport)),
        path_(config::read<ExtractSettings>(section).path, section.context().arguments),
        decoder_(section) {
    auto taking = config::read<FileSet::Settings>(section);
    const auto choice = config::read<SingleFile::Settings>(section);
    const Proof proof(section);
    const std::string& written = path_.text().written();
    const bool is_sound = !written.empty() && section.attempt("path", [&] { check_path(section); });
    single_.emplace(transport_, path_, choice, proof, decoder_);
    if (!is_sound) return;

    const auto refuse = [&](const char* key, std::string_view why) {
      if (section.has(key)) section.report(key, fmt::format("`{}` {}.", key, why));
    };
    if (choice.newest) {
      for (const char* key : {"after", "move_to", "set_aside"})
        refuse(key, "does not go with `newest`, which leaves every file where it is");
      return;
    }
    refuse("newest_by", "applies only with `newest = true`");
    if (!PathPattern::has_wildcards(written) && !section.has("after") && !section.has("move_to")) {
      refuse("set_aside", "applies only to a pattern, or to a `path` that has `after`");
      return;
    }
    refuse("wait", "does not apply to files that are each taken once: one that is not ready is left for the next run");
    if (!decoder_.reads_zip()) refuse("manifest", "must lie in the zip, where files are each taken once. Set `member`");
    files_.emplace(section, transport_, path_, std::move(taking), proof, decoder_);
  }

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const override {
    return single_->open(request);
  }

  [[nodiscard]] const SingleFile* single() const { return files_ ? nullptr : &*single_; }
  [[nodiscard]] bool coverage_varies() const override { return !decoder_.manifest().empty(); }
  [[nodiscard]] const FileSet* files() const override { return files_ ? &*files_ : nullptr; }
  [[nodiscard]] std::optional<Schema> known_columns() const override { return decoder_.known_columns(); }
  [[nodiscard]] std::string place() const override { return path().empty() ? "" : transport_->place(path()); }
  [[nodiscard]] std::string path() const { return single_->takes_newest() ? "" : path_.resolve().literal(); }

 private:
  void check_path(config::Section& section) {
    path_.check_names();
    const std::string file = path_.text().has_references() ? "" : path_.resolve().literal();
    const size_t extension = formats::extension_start(file);
    const bool is_open_ended = PathPattern::has_wildcards(file.substr(extension)) || file.ends_with('*');
    decoder_.check(section, is_open_ended ? "" : file);
  }

  std::shared_ptr<const Transport> transport_;
  PathSetting path_;
  FileDecoder decoder_;
  std::optional<SingleFile> single_;
  std::optional<FileSet> files_;
};

}  // namespace

config::Shape file_extract_shape() {
  config::Shape shape = config::shape_of<ExtractSettings, FileSet::Settings, SingleFile::Settings, Proof::Settings>();
  for (const config::Shape& key : FileDecoder::shape().parts) shape.parts.push_back(key);
  return shape;
}

std::unique_ptr<Origin> read_file_extract(config::Section& section, std::shared_ptr<const Transport> transport) {
  return std::make_unique<FileOrigin>(section, std::move(transport));
}

const SingleFile* single_file_of(const Origin& origin) {
  const auto* file = dynamic_cast<const FileOrigin*>(&origin);
  return file == nullptr ? nullptr : file->single();
}

std::string file_of(const Origin& origin) {
  const auto* file = dynamic_cast<const FileOrigin*>(&origin);
  try {
    return file == nullptr ? "" : file->path();
  } catch (const Error&) {
    // Opening it says why.
    return {};
  }
}

}  // namespace sluice::connectors
