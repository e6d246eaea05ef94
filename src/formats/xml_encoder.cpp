#include <algorithm>
#include <optional>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "formats/base64.h"
#include "formats/encoder.h"
#include "formats/xml_parser.h"

namespace sluice::formats {

bool append_xml_text(Buffer& xml, std::string_view text) {
  constexpr size_t longest_reference = 6;
  char* out = xml.reserve(text.size() * longest_reference);
  const auto write = [&](std::string_view reference) { out = std::ranges::copy(reference, out).out; };
  for (size_t at = 0; at < text.size(); ++at) {
    switch (const char byte = text[at]) {
      case '&': write("&amp;"); break;
      case '<': write("&lt;"); break;
      case '>': write("&gt;"); break;
      case '"': write("&quot;"); break;
      case '\t': write("&#9;"); break;
      case '\n': write("&#10;"); break;
      case '\r': write("&#13;"); break;
      case '\xEF':
        if (text.substr(at, 3) == "\uFFFE" || text.substr(at, 3) == "\uFFFF") return false;
        [[fallthrough]];
      default:
        if (static_cast<unsigned char>(byte) < ' ') return false;
        *out++ = byte;
    }
  }
  xml.commit(out);
  return true;
}

namespace {

/// An element or attribute. It holds a column's value, or else other elements.
struct Tag {
  std::string name;
  std::optional<size_t> column;
  std::vector<Tag> attributes;
  std::vector<Tag> children;

  Tag& child(const std::string& child_name) {
    const auto found = std::ranges::find(children, child_name, &Tag::name);
    return found == children.end() ? children.emplace_back(Tag{child_name}) : *found;
  }
};

/// Gives a column its place in `record`: "Name.First" is First within Name, and "Name.@type" an attribute of Name.
void add_column(Tag& record, const Schema& schema, size_t column, bool is_attribute) {
  const std::string& name = schema[column].name;
  std::vector<std::string> steps = split(name, '.');
  if (!steps.empty() && steps.back().starts_with('@')) {
    steps.back().erase(0, 1);
    is_attribute = true;
  }
  const bool nests = !steps.empty() && steps.size() < limits::json_depth && std::ranges::all_of(steps, is_xml_name);
  if (!nests) steps = {name};
  if (!is_xml_name(steps.back()) || (is_attribute && steps.back() == "xmlns")) {
    fail(
        "the column {} has no valid XML name: that starts with a letter, and has only letters, digits, _, - and dots. "
        "Rename it in a `select` step.",
        quoted_value(name));
  }
  Tag* parent = &record;
  std::string path;
  std::string own;
  for (size_t index = 0; index + 1 < steps.size(); ++index) {
    path += steps[index];
    own += steps[index];
    // An element with a value has no others within it, so they stand beside it, with the dot in their names.
    const bool stays_beside = schema.find(path) && !(is_attribute && index + 2 == steps.size());
    if (stays_beside) {
      own += '.';
    } else {
      parent = &parent->child(std::exchange(own, ""));
    }
    path += '.';
  }
  own += steps.back();
  if (is_attribute && std::ranges::count(parent->attributes, own, &Tag::name) > 0) {
    fail("two columns would be the attribute {}", quoted_value(own));
  }
  (is_attribute ? parent->attributes.emplace_back(Tag{own}) : parent->child(own)).column = column;
}

std::vector<std::string> element_names(const std::string& path) {
  std::vector<std::string> names = split(path.substr(path.starts_with('/') ? 1 : 0), '/');
  if (!path.starts_with('/') || names.empty() || !std::ranges::all_of(names, is_xml_name)) {
    fail(R"(`records` must name the elements from the root down to a record, as "/Students/Student" does)");
  }
  return names;
}

class XmlEncoder final : public Encoder {
 public:
  XmlEncoder(const Layout& layout, Content content, const WriteOptions& options)
      : layout_(layout), content_(content), encoding_(options.encoding.empty() ? "UTF-8" : options.encoding) {
    const char* usual_path = content == Content::changes ? "/changes/change" : "/records/record";
    outer_ = element_names(options.records.empty() ? usual_path : options.records);
    name_ = outer_.back();
    outer_.pop_back();
    if (options.stands_alone) outer_.clear();
    if (outer_.empty() && !options.stands_alone) fail(R"(`records` needs a root too, as in "/records/{}")", name_);
    declare_namespaces(options.xml_namespace);

    const std::vector<size_t> attributes = layout.schema.indexes_of(options.attributes);
    const auto add = [&](Tag& tag, size_t column) {
      add_column(tag, layout.schema, column, std::ranges::count(attributes, column) > 0);
    };
    for (size_t column = 0; column < layout.schema.size(); ++column) add(record_, column);
    for (const size_t column : layout.key) add(key_, column);
  }

  [[nodiscard]] std::string opening() const override {
    std::string text = fmt::format("<?xml version=\"1.0\" encoding=\"{}\"?>\n", encoding_);
    for (const std::string& name : outer_) {
      text += fmt::format("<{}{}>\n", name, &name == outer_.data() ? namespaces_.view() : "");
    }
    return text;
  }

  [[nodiscard]] std::string closing(bool /*any_records*/) const override {
    std::string text;
    for (const std::string& name : outer_) text.insert(0, fmt::format("</{}>\n", name));
    return text;
  }

  [[nodiscard]] Buffer encode(const Changes& changes) const override {
    Buffer xml;
    for (size_t row = 0; row < changes.size(); ++row) {
      open(xml, name_);
      if (outer_.empty()) xml.append(namespaces_.view());
      if (content_ == Content::records) {
        write_rest(xml, name_, record_, changes.records(), row);
      } else {
        write_change(xml, changes, row);
      }
      xml.push_back('\n');
    }
    return xml;
  }

 private:
  void declare_namespaces(const std::string& own) {
    if (!own.empty()) {
      namespaces_.append(" xmlns=\"");
      if (!append_xml_text(namespaces_, own)) fail("`namespace` holds a control character");
      namespaces_.push_back('"');
    }
    namespaces_.append(fmt::format(" xmlns:xsi=\"{}\"", xsi_namespace));
  }

  static void open(Buffer& xml, std::string_view name) {
    xml.push_back('<');
    xml.append(name);
  }

  static void close(Buffer& xml, std::string_view name) {
    xml.append("</");
    xml.append(name);
    xml.push_back('>');
  }

  void write_change(Buffer& xml, const Changes& changes, size_t row) const {
    const Op op = changes.ops[row];
    for (const std::string_view part : {std::string_view(" op=\""), name_of(op), std::string_view("\">")})
      xml.append(part);
    write_element(xml, "key", key_, changes.records(), row);
    if (op != Op::insert) write_element(xml, "before", record_, changes.before, row);
    if (op != Op::remove) write_element(xml, "after", record_, changes.after, row);
    close(xml, name_);
  }

  void write_element(Buffer& xml, std::string_view name, const Tag& tag, const Batch& records, size_t row) const {
    open(xml, name);
    write_rest(xml, name, tag, records, row);
  }

  /// All that follows the name in the start tag.
  void write_rest(Buffer& xml, std::string_view name, const Tag& tag, const Batch& records, size_t row) const {
    for (const Tag& attribute : tag.attributes) {
      if (records.at(row, *attribute.column).is_null()) continue;
      xml.push_back(' ');
      xml.append(attribute.name);
      xml.append("=\"");
      write_value(xml, records, row, *attribute.column);
      xml.push_back('"');
    }
    if (tag.column && records.at(row, *tag.column).is_null()) return xml.append(" xsi:nil=\"true\"/>");
    xml.push_back('>');
    if (tag.column) write_value(xml, records, row, *tag.column);
    for (const Tag& child : tag.children) write_element(xml, child.name, child, records, row);
    close(xml, name);
  }

  void write_value(Buffer& xml, const Batch& records, size_t row, size_t column) const {
    const Value value = records.at(row, column);
    if (value.kind == Kind::binary) return xml.append(base64(value.view()));
    if (append_xml_text(xml, value.view())) return;
    fail_on_value(layout_, records, row, column, "holds a control character, which XML cannot. Replace it in a step.");
  }

  Layout layout_;
  Content content_;
  std::string encoding_;
  /// The elements around the records, and the name of each.
  std::vector<std::string> outer_;
  std::string name_;
  Buffer namespaces_;
  Tag record_;
  Tag key_;
};

}  // namespace

std::unique_ptr<Encoder> xml_encoder(const Layout& layout, Content content, const WriteOptions& options) {
  return std::make_unique<XmlEncoder>(layout, content, options);
}

}  // namespace sluice::formats
