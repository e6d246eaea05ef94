#include "connectors/tables/mapping.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/run_template.h"
#include "connectors/tables/fit.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

void check_soft_delete(const OnDelete& on_delete, const Layout& layout) {
  on_delete.check_reversible(layout.schema.names());
  const Schema key = layout.schema.project(layout.key);
  for (const auto& [name, literal] : on_delete.set) {
    if (key.find(name)) fail<UsageError>("`on_delete` cannot set {}, which is part of the key", quoted_value(name));
  }
}

Schema with_soft_delete_columns(Schema schema, const OnDelete& on_delete) {
  const size_t loaded = schema.size();
  for (const auto* values : {&on_delete.set, &on_delete.restore}) {
    for (const auto& [name, literal] : *values) {
      if (!schema.find(name)) schema.add({.name = name, .type = Type::any});
      const size_t index = schema.index_of(name);
      if (index < loaded || !literal.type) continue;
      Type& type = schema[index].type;
      type = type == Type::any || type == *literal.type ? *literal.type : Type::text;
    }
  }
  return schema;
}

class Mapper {
 public:
  Mapper(const Table& table, TableShape shape, const LoadRequest& request)
      : table_(table), shape_(std::move(shape)), request_(request) {
    for (const TableColumn& column : shape_.columns) by_name_.emplace(fold_name(column.name), &column);
  }

  Mapping map(const OnDelete& on_delete) && {
    const Layout& layout = request_.layout;
    mapping_.key_width = layout.key.size();
    mapping_.sources = layout.key;
    for (size_t source = 0; source < layout.schema.size(); ++source) {
      if (std::ranges::find(layout.key, source) == layout.key.end()) mapping_.sources.push_back(source);
    }
    for (const size_t source : mapping_.sources) mapping_.columns.push_back(writable(layout.schema[source].name));
    if (mapping_.key_width > 0) adopt_unique_index();

    for (const auto& [name, literal] : on_delete.set) mapping_.marks.push_back(assign(name, literal));
    for (const auto& [name, literal] : on_delete.restore) {
      // The baseline says that a loaded column holds the record's value, so that one wins.
      if (!layout.schema.find(name)) mapping_.restores.push_back(assign(name, literal));
    }
    return std::move(mapping_);
  }

 private:
  [[nodiscard]] const TableColumn& writable(const std::string& name) const {
    const auto [first, last] = by_name_.equal_range(fold_name(name));
    if (first == last) {
      std::vector<std::string> names(shape_.columns.size());
      std::ranges::transform(shape_.columns, names.begin(), &TableColumn::name);
      throw UnknownColumn(
          name, fmt::format("table {} has no column {}.{} Add it to the table, or leave it out of the load's `columns`",
                            table_.quoted_name(), quoted_value(name), suggest(name, names)));
    }
    if (std::next(first) != last) {
      fail("table {} has two columns that match {}. Rename one", table_.quoted_name(), quoted_value(name));
    }
    if (first->second->generated) {
      fail("column {} of table {} is generated. Leave it out of the load's `columns`", quoted_value(name),
           table_.quoted_name());
    }
    return *first->second;
  }

  void adopt_unique_index() {
    const std::span key(mapping_.columns.data(), mapping_.key_width);
    const auto in_key = [&](const IndexPart& part) { return std::ranges::find(key, part.column, &TableColumn::name); };
    for (const std::vector<IndexPart>& index : shape_.unique_indexes) {
      if (!std::ranges::all_of(index, [&](const IndexPart& part) { return in_key(part) != key.end(); })) continue;
      // SQLite does not say how it compares the rest of the key, so it is told to be exact.
      for (TableColumn& column : key) {
        if (table_.dialect() == sql::Dialect::sqlite) column.collation = "BINARY";
      }
      for (const IndexPart& part : index) in_key(part)->collation = part.collation;
      return;
    }
    std::vector<std::string> names;
    for (const TableColumn& column : key) names.push_back(sql::quote_name(table_.dialect(), column.name));
    // PostgreSQL chooses a name that no other table's index has.
    const std::string_view index_name = table_.dialect() == sql::Dialect::postgres ? "" : "sluice_key ";
    fail(
        "table {0} has no unique index on the whole values of the key, so a record could match several rows. Add one: "
        "CREATE UNIQUE INDEX {2}ON {0} ({1})",
        table_.quoted_name(), join(names), index_name);
  }

  Assignment assign(const std::string& name, const Literal& literal) {
    const TableColumn& column = writable(name);
    Fitter fitter(column, false, mapping_.arena);
    const auto fitted = fitter.fit(literal_value(literal, column, request_, mapping_.arena));
    if (!fitted) fail("`on_delete` does not suit table {}: {}", table_.quoted_name(), fitter.reason());
    return {column.name, *fitted};
  }

  const Table& table_;
  TableShape shape_;
  const LoadRequest& request_;
  std::multimap<std::string, const TableColumn*> by_name_;
  Mapping mapping_;
};

}  // namespace

Value literal_value(const Literal& literal, const TableColumn& column, const LoadRequest& request, Arena& arena) {
  if (!literal.type) return Value::null();
  RunInfo run = request.run;
  if (column.in_utc) run.timezone = "UTC";
  const std::string text = literal.text.render(template_values(run, request.load), expr::Escape::none);
  if (literal.type == Type::boolean) return Value::boolean(text == "true");
  return arena.copy(literal.type == Type::text ? Kind::text : Kind::number, text);
}

Mapping map_columns(Table& table, const LoadSettings& load, const LoadRequest& request) {
  check_soft_delete(load.on_delete, request.layout);
  std::optional<TableShape> shape = table.describe();
  if (!shape && request.builds_on_records) {
    fail("table {} has gone, with the records that were loaded into it. Restore it, or {}run `sluice resync {}`",
         table.quoted_name(), load.create ? "" : "create it and ", request.run.job);
  }
  if (!shape && load.create) {
    table.create(with_soft_delete_columns(request.layout.schema, load.on_delete), request.layout.key);
    request.on_created();
    shape = table.describe();
  }
  if (!shape) fail("table {} does not exist. Create it, or set `create = true` on the load", table.quoted_name());
  return Mapper(table, std::move(*shape), request).map(load.on_delete);
}

}  // namespace sluice::connectors::tables
