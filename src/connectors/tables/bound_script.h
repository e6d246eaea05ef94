#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/parameters.h"
#include "connectors/agent.h"
#include "connectors/tables/bound_query.h"
#include "connectors/tables/script.h"

namespace sluice::connectors::tables {

/// Statements whose every name is known to be a column, a parameter or a value of the run.
class BoundScript {
 public:
  /// Throws an UnknownColumn if a name is none of those.
  BoundScript(sql::Dialect dialect, std::vector<Statement> statements, Arguments arguments, const LoadRequest& request);

  [[nodiscard]] sql::Dialect dialect() const { return dialect_; }
  [[nodiscard]] const std::vector<Statement>& statements() const { return statements_; }

  /// Whether records say which table or account a statement is about.
  [[nodiscard]] bool takes_names_from_records() const { return takes_names_from_records_; }

  /// The statements for one record, whose values they view. Throws if the record cannot give a name. Thread-safe.
  [[nodiscard]] std::vector<BoundQuery> fill(const Batch& batch, size_t row) const;

 private:
  struct Slot {
    std::optional<size_t> column;
    Argument constant;
  };

  [[nodiscard]] Slot find(const std::string& name, const Arguments& constants) const;
  [[nodiscard]] std::string quoted(const NamePattern& name, const Batch& batch, size_t row) const;
  [[nodiscard]] sql::Param param(const Argument& argument) const;
  [[nodiscard]] sql::Param param(Value value, Type type) const;

  sql::Dialect dialect_;
  std::vector<Statement> statements_;
  Schema schema_;
  /// For each statement.
  std::vector<std::vector<Slot>> values_;
  std::map<std::string, Slot> tags_;
  bool takes_names_from_records_ = false;
};

}  // namespace sluice::connectors::tables
