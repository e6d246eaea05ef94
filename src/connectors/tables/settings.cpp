#include "connectors/tables/settings.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/run_template.h"

namespace sluice::config {

using connectors::tables::Literal;
using connectors::tables::OnDelete;

template <>
struct Codec<Literal> {
  static Shape shape() {
    const Shape flag{.kind = Shape::Kind::boolean, .name = "null", .help = "Writes NULL.", .required = true};
    return {.kind = Shape::Kind::either, .parts = {Codec<Scalar>::shape(), {.parts = {flag}}}};
  }

  static Literal decode(const Node& node, Context& context) {
    if (node.kind == Node::Kind::table) {
      const Node* flag = node.find("null");
      if (node.children.size() == 1 && flag != nullptr && flag->text == "true") return {};
      fail("expected a value, or {{ null = true }} for NULL");
    }
    const Scalar scalar = Codec<Scalar>::decode(node, context);
    Literal literal{.type = type_of(scalar.kind), .text = expr::Template(scalar.text)};
    literal.text.check_names(connectors::template_values({}, ""));
    return literal;
  }

  static Type type_of(Node::Kind kind) {
    switch (kind) {
      case Node::Kind::integer: return Type::integer;
      case Node::Kind::real: return Type::real;
      case Node::Kind::boolean: return Type::boolean;
      default: return Type::text;
    }
  }
};

template <>
struct Codec<OnDelete> {
  static std::vector<std::string> words() { return {"delete", "ignore"}; }

  static Shape shape() {
    return {.kind = Shape::Kind::either,
            .parts = {{.kind = Shape::Kind::string, .choices = words()}, shape_of<OnDelete>()}};
  }

  static OnDelete decode(const Node& node, Context& context) {
    if (node.kind == Node::Kind::string) return {.mode = static_cast<OnDelete::Mode>(choose(node, words()))};
    if (node.kind != Node::Kind::table) fail(R"(expected "delete", "ignore" or a table with `set`)");
    Section section(node, context);
    auto on_delete = read<OnDelete>(section);
    section.finish();
    if (const Node* set = node.find("set"); set != nullptr && set->children.empty()) fail("`set` names no column");
    for (const auto* values : {&on_delete.set, &on_delete.restore}) {
      Schema distinct;
      for (const auto& entry : *values) distinct.add({.name = entry.first});
    }
    on_delete.mode = OnDelete::Mode::mark;
    return on_delete;
  }

  static std::string show(const OnDelete& value) { return show_string(words().at(static_cast<size_t>(value.mode))); }
};

}  // namespace sluice::config

namespace sluice::connectors::tables {

void ExtractSettings::describe(config::Fields<ExtractSettings>& fields) {
  fields.optional("table", &ExtractSettings::table,
                  "The table or view to read whole. Give this or `query`. It may use `{{parameter}}`.");
  fields.optional("query", &ExtractSettings::query,
                  "One SELECT whose rows are the records. It cannot write. `:name` is the value of a parameter.");
  fields.optional("cursor", &ExtractSettings::cursor,
                  "A column of rising times or whole numbers. Each run reads only the rows that are new by it.");
  fields.optional("overlap", &ExtractSettings::overlap,
                  "How far a `cursor` looks back for rows that were committed late: by default \"10m\" for times, and "
                  "for milliseconds or finer since 1970, and 1000 for other numbers.");
  fields.optional("identify_by", &ExtractSettings::identify_by,
                  "In a job without a `key`: the columns that, with the `cursor`, tell a row that was appended "
                  "already. By default a table's unique key, or else all.");
}

ExtractSettings ExtractSettings::read(config::Section& section) {
  const size_t problems = section.context().problems.count();
  auto settings = config::read<ExtractSettings>(section);
  if (section.context().problems.count() == problems && settings.table.empty() == trim(settings.query).empty()) {
    section.report("query", "an extract from a database needs exactly one of `table` and `query`");
  }
  for (const char* key : {"overlap", "identify_by"}) {
    if (section.has(key) && !section.has("cursor")) section.report(key, fmt::format("`{}` needs a `cursor`", key));
  }
  if (section.has("identify_by") && !section.context().appends) {
    section.report("identify_by", "the job's `key` tells its records apart. Remove `identify_by`");
  }
  return settings;
}

void OnDelete::describe(config::Fields<OnDelete>& fields) {
  fields.required("set", &OnDelete::set,
                  "Column values that mark a row as deleted. A string may use `{{timestamp}}`, `{{date}}` or "
                  "`{{run}}`; `{ null = true }` is NULL.");
  fields.optional(
      "restore", &OnDelete::restore,
      "Column values for a record that is new or returns. Needed for each `set` column that is not loaded.");
}

void OnDelete::check_reversible(std::span<const std::string> loaded) const {
  std::set<std::string> rewritten;
  for (const std::string& name : loaded) rewritten.insert(fold_name(name));
  for (const auto& entry : restore) rewritten.insert(fold_name(entry.first));
  for (const auto& entry : set) {
    if (rewritten.contains(fold_name(entry.first))) continue;
    fail<UsageError>(
        "`on_delete` sets {}, and nothing would reverse that when the record returns. Add the column to `restore`, or "
        "load it",
        quoted_value(entry.first));
  }
}

void LoadSettings::describe(config::Fields<LoadSettings>& fields) {
  fields.optional(
      "table", &LoadSettings::table,
      "The table to write. It needs a unique index on the job's key, if there is one. It may use `{{parameter}}`.");
  fields.optional("create", &LoadSettings::create,
                  "Make the table if it is missing. One that exists is never altered.");
  fields.optional("on_delete", &LoadSettings::on_delete,
                  "What becomes of the row of a record that leaves: \"delete\" it, \"ignore\" the change, or mark it "
                  "with `{ set = { … }, restore = { … } }`.");
}

LoadSettings LoadSettings::read(config::Section& section) {
  const size_t problems = section.context().problems.count();
  auto settings = config::read<LoadSettings>(section);
  if (section.context().problems.count() == problems && settings.table.empty() && !section.has("sql")) {
    section.report("table",
                   section.has("purge") ? "`purge` needs a `table`" : "a load into a database needs `table` or `sql`");
  }
  if (section.context().appends && section.has("on_delete")) {
    section.report("on_delete", "a job without a `key` only appends. Remove `on_delete`, or give the job a `key`");
  }
  // Unless `columns` lists them all, only a run knows what is loaded.
  const config::Node* columns = section.table().find("columns");
  if (columns == nullptr) return settings;
  std::vector<std::string> loaded(columns->children.size());
  std::ranges::transform(columns->children, loaded.begin(), &config::Node::text);
  if (std::ranges::find(loaded, "*") == loaded.end()) {
    section.attempt("on_delete", [&] { settings.on_delete.check_reversible(loaded); });
  }
  return settings;
}

}  // namespace sluice::connectors::tables
