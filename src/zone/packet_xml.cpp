#include "zone/packet_xml.h"

#include <algorithm>

#include "base/text.h"
#include "formats/encoder.h"
#include "formats/view_reader.h"
#include "formats/xml_parser.h"
#include "zone/json_parts.h"

namespace sluice::zone {
namespace {

bool fits_in_xml(std::string_view text) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'; };
  return std::ranges::none_of(text, is_control) && text.find("\uFFFE") == std::string_view::npos &&
         text.find("\uFFFF") == std::string_view::npos;
}

class PacketXmlWriter {
 public:
  std::string write(std::span<const Message> messages, bool more) {
    xml_ = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?><messages xmlns:xsi="{}"{}>)", formats::xsi_namespace,
                       more ? R"( more="true")" : "");
    for (const Message& message : messages) write_part({"message", Kind::json, json_of(message)}, 0);
    return std::move(xml_) + "</messages>";
  }

 private:
  static constexpr int deepest = 8;

  void write_part(const JsonParts::Part& part, int depth) {
    const bool is_named = formats::is_xml_name(part.name);
    const std::string_view tag = is_named ? std::string_view(part.name) : "field";
    xml_.append("<").append(tag);
    if (!is_named) {
      xml_ += " name=\"";
      write_text(part.name);
      xml_ += '"';
    }
    if (part.kind == Kind::null) {
      xml_ += R"( xsi:nil="true"/>)";
      return;
    }
    if (part.kind == Kind::json) {
      write_nested(part.text, depth);
    } else if (!fits_in_xml(part.text)) {
      write_as_json(formats::json_string(part.text));
    } else {
      xml_ += part.kind == Kind::text ? ">" : part.kind == Kind::number ? R"( type="number">)" : R"( type="boolean">)";
      write_text(part.text);
    }
    xml_.append("</").append(tag).append(">");
  }

  void write_nested(const std::string& json, int depth) {
    std::vector<JsonParts::Part> parts = depth < deepest ? parts_.of(json) : std::vector<JsonParts::Part>();
    if (parts.empty() || !std::ranges::all_of(parts, fits_in_xml, &JsonParts::Part::name)) {
      write_as_json(json);
      return;
    }
    const bool is_array = json.starts_with('[');
    xml_ += is_array ? R"( type="array">)" : ">";
    for (JsonParts::Part& part : parts) {
      if (is_array) part.name = "item";
      write_part(part, depth + 1);
    }
  }

  void write_as_json(std::string json) {
    replace_all(json, "\uFFFE", "\\ufffe");
    replace_all(json, "\uFFFF", "\\uffff");
    xml_ += R"( type="json">)";
    write_text(json);
  }

  void write_text(std::string_view text) {
    escaped_.clear();
    if (!formats::append_xml_text(escaped_, text)) fail("it holds a control character, which XML cannot");
    xml_ += escaped_.view();
  }

  Buffer escaped_;
  JsonParts parts_;
  std::string xml_;
};

class PacketXmlReader : public formats::XmlHandler {
 public:
  void open(size_t depth, std::string_view name, std::span<const formats::XmlAttribute> attributes) override {
    const auto attribute = [&](std::string_view wanted) { return formats::value_of(attributes, wanted); };
    if (depth == 0) {
      json_ = fmt::format(R"({{"more":{},"messages":)", attribute("more") == "true");
      open_.push_back({.type = "array"});
      return;
    }
    Element& parent = open_.back();
    if (!parent.type.empty() && parent.type != "array") fail("an element with a `type` holds another element.");
    json_ += std::exchange(parent.has_children, true) ? ',' : parent.type.empty() ? '{' : '[';
    const bool has_name = name == "field" && std::ranges::count(attributes, "name", &formats::XmlAttribute::name) > 0;
    if (parent.type.empty()) json_ += formats::json_string(has_name ? attribute("name") : name) + ":";
    open_.push_back({.type = std::string(attribute("nil") == "true" ? "nil" : attribute("type"))});
  }

  void text(std::string_view text) override { open_.back().text += text; }

  void close(size_t /*depth*/) override {
    const Element& element = open_.back();
    if ((element.has_children || element.type == "array") && !trim(element.text).empty())
      fail("there is text where only elements can be.");
    json_ += element.has_children ? (element.type.empty() ? "}" : "]") : leaf_json(element);
    open_.pop_back();
  }

  [[nodiscard]] std::string json() const { return json_ + "}"; }

 private:
  struct Element {
    std::string type;
    std::string text;
    bool has_children = false;
  };

  std::string leaf_json(const Element& element) {
    if (element.type.empty()) return formats::json_string(element.text);
    if (element.type == "nil") return "null";
    if (element.type == "array") return "[]";
    if (element.type != "number" && element.type != "boolean" && element.type != "json")
      fail("`type` is one of number, boolean, array and json.");
    const auto values = parts_.of("[" + element.text + "]");
    if (values.size() != 1 ||
        (element.type != "json" && values[0].kind != (element.type == "number" ? Kind::number : Kind::boolean))) {
      fail("an element does not hold what its `type` says.");
    }
    return element.text;
  }

  JsonParts parts_;
  std::vector<Element> open_;
  std::string json_;
};

}  // namespace

std::string packet_xml(std::span<const Message> messages, bool more) { return PacketXmlWriter().write(messages, more); }

std::string packet_xml_as_json(std::string_view xml) {
  if (xml.find("<!DOCTYPE") < xml.find("<![CDATA[")) fail("a DOCTYPE is not allowed.");
  if (xml.find("messages") == std::string_view::npos) fail("its root element must be <messages>.");
  formats::TextReader text(std::make_unique<formats::ViewReader>(xml, "body"), "");
  formats::XmlSplitter splitter(text, formats::RecordPath("/messages"), xml.size() + 1);
  PacketXmlReader reader;
  while (const auto piece = splitter.next(2)) formats::parse_xml(*piece, text, reader);
  return reader.json();
}

}  // namespace sluice::zone
