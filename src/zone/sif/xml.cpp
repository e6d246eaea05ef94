#include "zone/sif/xml.h"

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "formats/view_reader.h"
#include "formats/xml_parser.h"
#include "zone/sif/fault.h"

namespace sluice::zone::sif {
namespace {

class TreeBuilder final : public formats::XmlHandler {
 public:
  explicit TreeBuilder(Keep keep) : keep_(keep) {}

  Document take() { return std::move(document_); }

 private:
  static constexpr size_t most_parts = 100'000;

  void note_namespace(std::string_view prefix, std::string_view space) override {
    if (open_.empty() && prefix.empty()) document_.space = space;
    is_foreign_ = space != document_.space;
  }

  void note_namespace_fault() override { refuse(malformed, "a prefix or namespace is not properly declared"); }

  void open(size_t depth, std::string_view name, std::span<const formats::XmlAttribute> attributes) override {
    depth_ = depth + 1;
    if (depth > open_.size()) return;
    if (keep_ == Keep::envelope && depth > 0 && !open_.back()->name.starts_with("SIF_")) return;
    parts_ += 1 + attributes.size();
    if (parts_ > most_parts) refuse(invalid, "it has more than {} elements and attributes", with_commas(most_parts));
    Element& element = depth == 0 ? document_.root : open_.back()->children.emplace_back();
    element.name = name;
    element.is_foreign = is_foreign_;
    for (const auto& [attribute, value, is_xsi] : attributes) {
      if (!is_xsi) element.attributes.emplace_back(attribute, value);
      if (is_xsi && attribute == "nil") element.is_nil = trim(value) == "true" || trim(value) == "1";
    }
    open_.push_back(&element);
  }

  void text(std::string_view text) override {
    if (depth_ == open_.size()) open_.back()->text += text;
  }

  void close(size_t depth) override {
    depth_ = depth;
    if (open_.size() > depth) open_.pop_back();
  }

  const Keep keep_;
  Document document_;
  /// Those that are kept, of the `depth_` elements that are open.
  std::vector<Element*> open_;
  size_t depth_ = 0;
  size_t parts_ = 0;
  bool is_foreign_ = false;
};

/// libxml2 may go through every namespace for each element.
void check_namespace_count(std::string_view text) {
  constexpr uint64_t most_lookups = 1'000'000'000;
  uint64_t declarations = 0;
  for (size_t at = text.find("xmlns:"); at != std::string_view::npos; at = text.find("xmlns:", at + 1)) ++declarations;
  if (declarations * static_cast<uint64_t>(std::ranges::count(text, '<')) > most_lookups)
    refuse(invalid, "it declares too many namespaces for its size");
}

Document parse_document(std::string_view bytes, Keep keep) {
  formats::TextReader text(std::make_unique<formats::ViewReader>(bytes, "the message"), "");
  const auto piece = formats::XmlSplitter(text, formats::RecordPath("/*"), bytes.size() + 1).next(1);
  const size_t root = piece->records.at(0).offset;
  // The splitter has blanked what precedes the root.
  text.rewind();
  if (text.peek(root).find("<!DOCTYPE") != std::string_view::npos) refuse(malformed, "a DOCTYPE is not allowed");
  check_namespace_count(piece->bytes.view());

  TreeBuilder builder(keep);
  formats::parse_xml(*piece, text, builder);
  Document document = builder.take();
  document.text = trim(piece->bytes.view().substr(root));
  return document;
}

}  // namespace

const Element* Element::find(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &Element::name);
  return found == children.end() ? nullptr : &*found;
}

const std::string* Element::attribute(std::string_view wanted) const {
  const auto found = std::ranges::find_if(attributes, [&](const auto& each) { return each.first == wanted; });
  return found == attributes.end() ? nullptr : &found->second;
}

const Element& Element::need(std::string_view child) const {
  const Element* found = find(child);
  if (found == nullptr) refuse(missing, "{} has no {}", name, child);
  return *found;
}

std::string Element::need_text(std::string_view child) const { return std::string(trim(need(child).text)); }

std::string Element::need_attribute(std::string_view wanted) const {
  const std::string* value = attribute(wanted);
  if (value == nullptr) refuse(missing, "{} has no attribute {}", name, wanted);
  return std::string(trim(*value));
}

std::string Element::text_of(std::string_view child) const { return find(child) == nullptr ? "" : need_text(child); }

std::vector<std::string> Element::texts_of(std::string_view child) const {
  std::vector<std::string> texts;
  for (const Element& each : children) {
    if (each.name == child) texts.emplace_back(trim(each.text));
  }
  return texts;
}

std::string Element::xml() const {
  std::string written;
  for (const auto& [key, value] : attributes) written += fmt::format(R"( {}="{}")", key, escaped(value));
  std::string content = escaped(text);
  for (const Element& child : children) content += child.xml();
  if (is_nil && content.empty()) written += R"( xsi:nil="true")";
  return tag(name, content, written);
}

Document read_xml(std::string_view bytes, Keep keep) {
  try {
    return parse_document(bytes, keep);
  } catch (const Fault&) {
    throw;
  } catch (const Error& error) {
    std::string reason = error.what();
    replace_all(reason, "the file", "it");
    throw Fault(malformed, reason);
  }
}

std::string escaped(std::string_view text) {
  if (text.empty()) return {};
  Buffer xml;
  if (!formats::append_xml_text(xml, text)) fail("a value holds a control character, which XML cannot");
  return std::string(xml.view());
}

std::string leaf(std::string_view name, std::string_view text) { return tag(name, escaped(text)); }

std::string tag(std::string_view name, std::string_view xml, std::string_view attributes) {
  return xml.empty() ? fmt::format("<{}{}/>", name, attributes)
                     : fmt::format("<{0}{1}>{2}</{0}>", name, attributes, xml);
}

}  // namespace sluice::zone::sif
