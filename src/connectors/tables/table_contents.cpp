#include "connectors/tables/table_contents.h"

#include <algorithm>
#include <numeric>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/contents.h"
#include "connectors/tables/held_form.h"
#include "connectors/tables/mapping.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

/// How one column that is not loaded shows a soft delete.
struct DeleteMark {
  Value value;
  /// If the mark varies, as a time does, `value` is that of a row without it.
  bool varies = false;
};

bool is_blind_to_case(const TableShape& shape, const TableColumn& column) {
  std::string collation = column.collation;
  for (const std::vector<IndexPart>& index : shape.unique_indexes) {
    const auto part = std::ranges::find(index, column.name, &IndexPart::column);
    if (part != index.end() && collation.empty()) collation = ascii_lower(part->collation);
  }
  // In Turkish, I and i are two letters.
  const bool is_turkish = collation.find("turkish") != std::string::npos || collation.find("_tr_") != std::string::npos;
  return collation == "nocase" || column.type == "citext" || (collation.ends_with("_ci") && !is_turkish);
}

class TableContents final : public Contents {
 public:
  TableContents(const Database& database, FoundTable table, const LoadSettings& load, const LoadRequest& request)
      : shape_(std::move(table.shape)), schema_(request.layout.schema), loaded_(schema_.size()) {
    std::iota(loaded_.begin(), loaded_.end(), 0);
    within("table " + table.quoted_name, [&] {
      for (const Column& column : schema_) columns_.push_back(shape_.column(column.name));
      add_marks(load.on_delete, request);
    });
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const TableColumn& column : columns_) names.push_back(sql::quote_name(database.dialect(), column.name));
    const ExtractSettings select{.query = fmt::format("SELECT {} FROM {}", join(names), table.quoted_name)};
    rows_ = database.open_source(select, {}, {}, request.run.oversight).source;
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] std::string locate(uint32_t line) const override { return rows_->locate(line); }

  Piece next() override {
    Piece piece = rows_->next();
    if (!piece) return {};
    return [this, piece = std::move(piece)] { return without_deleted(as_held(piece())); };
  }

  [[nodiscard]] Batch as_held(const Batch& loaded) const override {
    Batch held = loaded;
    Arena& arena = held.add_arena();
    for (size_t index = 0; index < loaded.width(); ++index) {
      HeldForm form(columns_[index], arena);
      std::ranges::transform(loaded.column(index), held.replace_column(index).begin(),
                             [&](Value value) { return form.of(value); });
    }
    return held;
  }

  [[nodiscard]] bool ignores_case(size_t column) const override { return is_blind_to_case(shape_, columns_[column]); }

 private:
  void add_marks(const OnDelete& on_delete, const LoadRequest& request) {
    for (const auto& set : on_delete.set) {
      const auto restore = std::ranges::find_if(
          on_delete.restore, [&](const auto& entry) { return fold_name(entry.first) == fold_name(set.first); });
      if (schema_.find(set.first) || restore == on_delete.restore.end()) continue;
      const bool varies = !set.second.text.names().empty();
      const Literal& fixed = varies ? restore->second : set.second;
      if (!fixed.text.names().empty()) continue;
      const TableColumn& column = columns_.emplace_back(shape_.column(set.first));
      marks_.push_back({HeldForm(column, arena_).of(literal_value(fixed, column, request, arena_)), varies});
    }
  }

  [[nodiscard]] Batch without_deleted(const Batch& rows) const {
    if (marks_.empty()) return rows;
    Selection present;
    for (uint32_t row = 0; row < rows.rows(); ++row) {
      size_t index = loaded_.size();
      const auto shows = [&](const DeleteMark& mark) { return (rows.at(row, index++) == mark.value) != mark.varies; };
      if (!std::ranges::all_of(marks_, shows)) present.push_back(row);
    }
    return rows.project(loaded_).select(present);
  }

  TableShape shape_;
  Schema schema_;
  std::vector<size_t> loaded_;
  /// Those of the schema, then one for each of `marks_`.
  std::vector<TableColumn> columns_;
  std::vector<DeleteMark> marks_;
  Arena arena_;
  std::unique_ptr<Source> rows_;
};

}  // namespace

std::shared_ptr<Contents> read_table_back(const Database& database, const LoadSettings& load,
                                          const LoadRequest& request) {
  std::optional<FoundTable> table = database.find_table(load.table, request.run.oversight);
  if (!table) return nullptr;
  return std::make_shared<TableContents>(database, std::move(*table), load, request);
}

}  // namespace sluice::connectors::tables
