#include "formats/workbook.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "formats/input_limits.h"
#include "record/number_text.h"

namespace sluice::formats {
namespace {

constexpr size_t sheet_piece_bytes = 65536;
constexpr size_t most_string_bytes = 1024 * limits::mebibyte;
constexpr size_t longest_number_format = 255;

template <class Visit>
class Walker final : public XmlHandler {
 public:
  explicit Walker(const Visit& visit) : visit_(visit) {}

  void open(size_t depth, std::string_view name, std::span<const XmlAttribute> attributes) override {
    if (depth == 1) section_ = name;
    visit_(section_, name, attributes);
  }

 private:
  const Visit& visit_;
  std::string section_;
};

class StringReader final : public XmlHandler {
 public:
  explicit StringReader(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  void open(size_t depth, std::string_view name, std::span<const XmlAttribute> /*attributes*/) override {
    text_.open(depth, name);
  }
  void text(std::string_view part) override { text_.add(part); }
  void close(size_t depth) override {
    text_.close(depth);
    if (depth > 0) return;
    take_(text_.finish());
    text_.clear();
  }

 private:
  std::function<void(std::string_view)> take_;
  RichText text_;
};

}  // namespace

void RichText::open(size_t depth, std::string_view name) {
  if (name == "rPh") aid_depth_ = depth;
  is_in_text_ = !aid_depth_ && (name == "t" || name == "v");
}

void RichText::close(size_t depth) {
  is_in_text_ = false;
  if (aid_depth_ == depth) aid_depth_.reset();
}

std::string_view RichText::finish() {
  unescape_cell(text_);
  return text_;
}

Workbook::Workbook(ByteReader& bytes, const std::string& sheet) : name_(bytes.name()), zip_(Zip::of_workbook(bytes)) {
  const auto part_of = [](const Relations& relations, std::string_view type) {
    const auto found =
        std::ranges::find(relations, type, [](const auto& entry) -> std::string_view { return entry.second.type; });
    return found == relations.end() ? "" : found->second.part;
  };
  const std::string book = zip_.open("_rels/.rels") ? part_of(relations_of(""), "officeDocument") : "";
  if (!book.ends_with(".xml")) fail("{} is a zip archive, but not an .xlsx workbook. Save it as one.", name_);
  const Relations relations = relations_of(book);
  choose_sheet(book, relations, sheet);
  if (const std::string part = part_of(relations, "styles"); !part.empty()) read_styles(part);
  // Some writers that put all text in its cell name this part, and leave it out.
  if (const std::string part = part_of(relations, "sharedStrings"); !part.empty() && zip_.open(part))
    read_strings(part);
}

std::optional<Value> Workbook::shared_string(std::string_view index) const {
  const int64_t at = parse_integer(index).value_or(-1);
  if (at < 0 || at >= std::ssize(string_starts_) - 1) return std::nullopt;
  return Value{strings_->data() + string_starts_[at], string_starts_[at + 1] - string_starts_[at], Kind::text};
}

const NumberStyle& Workbook::style(std::string_view index) const {
  static const NumberStyle plain;
  const int64_t at = parse_integer(index).value_or(0);
  return at >= 0 && at < std::ssize(styles_) ? styles_[at] : plain;
}

std::unique_ptr<ByteReader> Workbook::open(const std::string& part) const {
  auto bytes = zip_.open(part);
  if (!bytes) fail("{} is damaged: it lacks its part {}", name_, quoted_value(part));
  return bytes;
}

void Workbook::parse(const std::string& part, const std::string& records, XmlHandler& handler) const {
  TextReader text(open(part), "");
  XmlSplitter splitter(text, RecordPath(records), sheet_piece_bytes);
  while (const auto piece = splitter.next(limits::rows)) parse_xml(*piece, text, handler);
}

void Workbook::walk(const std::string& part, const Visit& visit) const {
  Walker walker(visit);
  parse(part, "/*", walker);
}

Workbook::Relations Workbook::relations_of(const std::string& part) const {
  const std::filesystem::path path(part);
  const std::filesystem::path folder = path.parent_path();
  Relations relations;
  walk(folder / "_rels" / (path.filename() += ".rels"), [&](auto, std::string_view name, auto attributes) {
    if (name != "Relationship") return;
    const std::string_view type = value_of(attributes, "Type");
    relations[std::string(value_of(attributes, "Id"))] = {
        std::string(type.substr(type.rfind('/') + 1)),
        (folder / value_of(attributes, "Target")).lexically_normal().relative_path()};
  });
  return relations;
}

void Workbook::choose_sheet(const std::string& book, const Relations& relations, const std::string& wanted) {
  walk(book, [&](std::string_view section, std::string_view name, auto attributes) {
    if (section == "workbookPr") counts_from_1904_ = read_boolean(value_of(attributes, "date1904")).value_or(false);
    const auto relation = name == "sheet" ? relations.find(value_of(attributes, "id")) : relations.end();
    if (relation == relations.end() || relation->second.type != "worksheet") return;
    const std::string& own = sheet_names_.emplace_back(value_of(attributes, "name"));
    const bool is_hidden = value_of(attributes, "state").ends_with("idden");
    if (!sheet_part_.empty() || (wanted.empty() ? is_hidden : fold_name(own) != fold_name(wanted))) return;
    sheet_name_ = own;
    sheet_part_ = relation->second.part;
  });
  if (!sheet_part_.empty()) return;
  if (sheet_names_.empty()) fail("{} has no sheet of cells", name_);
  fail("{} has no {}. Set `sheet` to one of: {}", name_,
       wanted.empty() ? "visible sheet" : "sheet " + quoted_value(wanted), printable(join(sheet_names_), 400));
}

void Workbook::read_styles(const std::string& part) {
  std::map<int64_t, NumberStyle> custom;
  walk(part, [&](std::string_view section, std::string_view name, auto attributes) {
    const int64_t id = parse_integer(value_of(attributes, "numFmtId")).value_or(0);
    if (section == "numFmts" && name == "numFmt") {
      custom[id] = NumberStyle::of(value_of(attributes, "formatCode").substr(0, longest_number_format));
    } else if (section == "cellXfs" && name == "xf") {
      styles_.push_back(custom.contains(id) ? custom[id] : NumberStyle::built_in(id));
    }
  });
}

void Workbook::read_strings(const std::string& part) {
  StringReader reader([&](std::string_view text) {
    if (strings_->size() + text.size() + string_starts_.size() * sizeof(uint32_t) > most_string_bytes) {
      fail("{}: {}", name_, too_long("the text that its cells share", most_string_bytes));
    }
    strings_->append(text);
    string_starts_.push_back(static_cast<uint32_t>(strings_->size()));
  });
  parse(part, "/sst/si", reader);
}

}  // namespace sluice::formats
