#include "connectors/http/body.h"

#include <array>

#include "base/ascii.h"
#include "connectors/http/patterns.h"
#include "connectors/http/request_text.h"

namespace sluice::connectors::http {
namespace {

Format format_named_by(const std::string& content_type) {
  const auto has = [type = ascii_lower(content_type)](const char* word) {
    return type.find(word) != std::string::npos;
  };
  if (has("json")) return Format::json;
  if (has("xml") || has("html")) return Format::xml;
  return has("x-www-form-urlencoded") ? Format::form : Format::text;
}

}  // namespace

std::optional<Format> declared_format(const net::Headers& own, const net::ClientSettings& client) {
  if (const std::string* type = net::find_header(own, "content-type")) return format_named_by(*type);
  for (const auto& [name, value] : client.headers) {
    if (ascii_lower(name) == "content-type") return format_named_by(value.written());
  }
  return std::nullopt;
}

const char* content_type_of(Format format) {
  constexpr std::array types{"application/json", "application/x-www-form-urlencoded", "application/xml",
                             "text/plain; charset=utf-8"};
  return types.at(static_cast<size_t>(format));
}

std::optional<expr::Template> pattern_of(const Document& document, Format format) {
  if (document.node == nullptr) return std::nullopt;
  if (document.node->kind == config::Node::Kind::string) return text_pattern(document.node->text);
  if (format == Format::json) return json_pattern(*document.node);
  if (format == Format::form) return form_pattern(*document.node);
  fail("only JSON or a form can be written as a table. Write it as a string.");
}

std::string render_body(const RecordTemplate& pattern, Format format, const Batch& records, size_t row) {
  using enum expr::Escape;
  if (format == Format::json) return render_json(pattern, records, row);
  return pattern.render(records, row, format == Format::form ? url : format == Format::xml ? html : none);
}

}  // namespace sluice::connectors::http

namespace sluice::config {

Shape Codec<connectors::http::Document>::shape() {
  const Shape anything{.kind = Shape::Kind::either, .help = "Any value."};
  return {.kind = Shape::Kind::either,
          .parts = {{.kind = Shape::Kind::string},
                    {.kind = Shape::Kind::map, .parts = {anything}},
                    {.kind = Shape::Kind::array, .parts = {anything}}}};
}

connectors::http::Document Codec<connectors::http::Document>::decode(const Node& node, Context& /*context*/) {
  if (node.kind != Node::Kind::table && node.kind != Node::Kind::array) expect(node, Node::Kind::string);
  return {&node};
}

}  // namespace sluice::config
