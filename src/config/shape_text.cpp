#include "config/shape_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace sluice::config {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Shape::Kind;

Json schema_of(const Shape& shape, bool whole);

Json table_schema(const Shape& table, bool whole) {
  Json schema{{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
  for (const Shape& field : table.parts) {
    schema["properties"][field.name] = schema_of(field, whole);
    if (field.required && whole) schema["required"].push_back(field.name);
  }
  return schema;
}

Json schema_of(const Shape& shape, bool whole) {
  Json schema;
  switch (shape.kind) {
    case Kind::string: schema["type"] = "string"; break;
    case Kind::integer: schema["type"] = "integer"; break;
    case Kind::boolean: schema["type"] = "boolean"; break;
    case Kind::scalar: schema["type"] = Json::array({"string", "number", "boolean"}); break;
    case Kind::array: schema = {{"type", "array"}, {"items", schema_of(shape.parts.at(0), whole)}}; break;
    case Kind::map: schema = {{"type", "object"}, {"additionalProperties", schema_of(shape.parts.at(0), whole)}}; break;
    case Kind::table: schema = table_schema(shape, whole); break;
    case Kind::either:
      schema = Json::object();
      for (const Shape& part : shape.parts) schema["anyOf"].push_back(schema_of(part, whole));
      break;
  }
  if (!shape.choices.empty()) schema["enum"] = shape.choices;
  if (!shape.pattern.empty()) schema["pattern"] = shape.pattern;
  if (shape.minimum) schema["minimum"] = *shape.minimum;
  if (shape.maximum) schema["maximum"] = *shape.maximum;
  if (!shape.help.empty()) schema["description"] = shape.help;
  if (!shape.fallback.empty()) schema["default"] = Json::parse(shape.fallback);
  return schema;
}

std::string value_words(const Shape& shape) {
  std::vector<std::string> options;
  options.reserve(shape.choices.size());
  for (const std::string& choice : shape.choices) options.push_back(fmt::format("`\"{}\"`", choice));
  if (!options.empty()) return join(options);
  switch (shape.kind) {
    case Kind::string: return "string";
    case Kind::integer:
      return shape.maximum ? fmt::format("{} to {}", shape.minimum.value_or(0), *shape.maximum) : "integer";
    case Kind::boolean: return "boolean";
    case Kind::scalar: return "value";
    case Kind::array: return "array of " + value_words(shape.parts.at(0));
    case Kind::map: return "table of " + value_words(shape.parts.at(0));
    case Kind::table: return "table";
    case Kind::either: break;
  }
  if (shape.parts.empty()) return "anything";
  for (const Shape& part : shape.parts) {
    std::string words = value_words(part);
    if (std::ranges::find(options, words) == options.end()) options.push_back(std::move(words));
  }
  return join(options, " or ");
}

std::string table_cell(std::string text) {
  replace_all(text, "|", "\\|");
  return text;
}

class ReferenceWriter {
 public:
  explicit ReferenceWriter(const std::vector<ReferenceSection>& sections) {
    for (const ReferenceSection& section : sections) homes_.emplace(identity(section.table), title_of(section));
  }

  std::string write(const ReferenceSection& section) {
    title_ = title_of(section);
    std::string text = fmt::format("\n{}\n", section.heading);
    if (!section.introduction.empty()) text += fmt::format("\n{}\n", section.introduction);
    if (section.table.parts.empty()) return text;
    const std::string& home = homes_.at(identity(section.table));
    if (home != title_) return text + fmt::format("\nIt has the keys of {}.\n", home);
    return text + "\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n" + rows(section.table, "");
  }

 private:
  static std::string identity(const Shape& table) { return table_schema(table, true).dump(); }

  static std::string title_of(const ReferenceSection& section) {
    return fmt::format("*{}*", section.heading.substr(section.heading.find(' ') + 1));
  }

  std::string rows(const Shape& table, const std::string& prefix) {
    std::string text;
    for (const Shape& field : table.parts) {
      const std::string key = prefix + field.name;
      const std::string fallback = field.fallback.empty() ? "" : "`" + field.fallback + "`";
      std::string elsewhere;
      const std::string within = rows_within(field, key, elsewhere);
      text += fmt::format("| `{}` | {} | {} | {}{} |\n{}", key, table_cell(value_words(field)),
                          field.required ? "required" : fallback, table_cell(field.help), elsewhere, within);
    }
    return text;
  }

  /// Sets `elsewhere` to a sentence if the keys already have rows.
  std::string rows_within(const Shape& value, const std::string& key, std::string& elsewhere) {
    std::string text;
    if (value.kind != Kind::table) {
      const std::string inner = key + (value.kind == Kind::array ? "[]" : value.kind == Kind::map ? ".NAME" : "");
      for (const Shape& part : value.parts) text += rows_within(part, inner, elsewhere);
    } else if (!value.parts.empty()) {
      const auto [home, is_new] = homes_.emplace(identity(value), fmt::format("`{}` in {}", key, title_));
      if (is_new) return rows(value, key + ".");
      elsewhere = fmt::format(" It has the keys of {}.", home->second);
    }
    return text;
  }

  /// Where the keys of each distinct table stand.
  std::map<std::string, std::string> homes_;
  std::string title_;
};

}  // namespace

std::string json_schema(const Shape& shape, const std::string& title, bool whole) {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}};
  schema.update(schema_of(shape, whole));
  return schema.dump(2) + "\n";
}

std::string markdown_reference(const std::vector<ReferenceSection>& sections) {
  ReferenceWriter writer(sections);
  std::string text;
  for (const ReferenceSection& section : sections) text += writer.write(section);
  return text;
}

}  // namespace sluice::config
