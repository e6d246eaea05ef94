#include "connectors/tables/bound_script.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/text.h"
#include "connectors/run_template.h"
#include "record/number_text.h"
#include "sql/quote.h"

namespace sluice::connectors::tables {
namespace {

size_t significant_digits(std::string_view decimal) {
  decimal = shortest_decimal(decimal);
  decimal.remove_prefix(std::min(decimal.find_first_not_of("-0."), decimal.size()));
  return std::ranges::count_if(decimal, is_digit);
}

/// PostgreSQL takes no number for a boolean.
sql::Param truth_param(sql::Dialect dialect, std::string_view truth) {
  return dialect == sql::Dialect::postgres ? sql::Param(truth) : sql::Param(truth == "true");
}

/// SQLite has no exact decimal, so one that a double would alter goes as text.
sql::Param number_param(sql::Dialect dialect, std::string_view number, Type type) {
  if (const auto integer = parse_integer(number)) return *integer;
  if (type != Type::real && is_plain_decimal(number) &&
      (dialect != sql::Dialect::sqlite || significant_digits(number) > std::numeric_limits<double>::digits10)) {
    return sql::Param::decimal(number);
  }
  double real = 0;
  const bool fits = std::from_chars(number.data(), number.data() + number.size(), real).ec == std::errc();
  return fits ? sql::Param::floating(real) : sql::Param(number);
}

}  // namespace

BoundScript::BoundScript(sql::Dialect dialect, std::vector<Statement> statements, Arguments arguments,
                         const LoadRequest& request)
    : dialect_(dialect), statements_(std::move(statements)), schema_(request.layout.schema) {
  const std::map<std::string, std::string> of_run = template_values(request.run, request.load);
  arguments.emplace("today", Argument{.text = of_run.at("date")});
  for (const Statement& statement : statements_) {
    std::vector<Slot>& slots = values_.emplace_back();
    for (const std::string& name : statement.values) slots.push_back(find(name, arguments));
  }
  for (const auto& [name, text] : of_run) arguments.emplace(name, Argument{.text = text});
  for (const Statement& statement : statements_) {
    for (const NamePattern& name : statement.names) {
      for (const std::string& tag : name.tags) tags_.emplace(tag, find(tag, arguments));
    }
  }
  takes_names_from_records_ = std::ranges::any_of(tags_, [](const auto& tag) { return tag.second.column.has_value(); });
}

BoundScript::Slot BoundScript::find(const std::string& name, const Arguments& constants) const {
  if (!schema_.find(name) && constants.contains(name)) return {.constant = constants.at(name)};
  return {.column = schema_.index_of(name)};
}

std::vector<BoundQuery> BoundScript::fill(const Batch& batch, size_t row) const {
  std::vector<BoundQuery> filled(statements_.size());
  for (size_t index = 0; index < filled.size(); ++index) {
    const Statement& statement = statements_[index];
    BoundQuery& query = filled[index];
    query.text = statement.texts.front();
    for (size_t name = 0; name < statement.names.size(); ++name) {
      query.text += quoted(statement.names[name], batch, row) + statement.texts[name + 1];
    }
    query.params.reserve(values_[index].size());
    for (const Slot& slot : values_[index]) {
      query.params.push_back(slot.column ? param(batch.at(row, *slot.column), schema_[*slot.column].type)
                                         : param(slot.constant));
    }
  }
  return filled;
}

std::string BoundScript::quoted(const NamePattern& name, const Batch& batch, size_t row) const {
  std::string text = name.texts.front();
  for (size_t index = 0; index < name.tags.size(); ++index) {
    const Slot& slot = tags_.at(name.tags[index]);
    const std::string_view part = slot.column ? batch.at(row, *slot.column).view() : slot.constant.text;
    // What is left would name something else, such as the anonymous account.
    if (part.empty()) fail("{} is empty, and the statement needs it for a name", quoted_value(name.tags[index]));
    text.append(part).append(name.texts[index + 1]);
  }
  return sql::quote_name(dialect_, text);
}

sql::Param BoundScript::param(const Argument& argument) const {
  return argument.type == Argument::Type::boolean ? truth_param(dialect_, argument.text) : param_of(argument);
}

sql::Param BoundScript::param(Value value, Type type) const {
  std::string_view text = value.view();
  switch (value.kind) {
    case Kind::null: return nullptr;
    case Kind::number: return number_param(dialect_, text, type);
    case Kind::boolean: return truth_param(dialect_, text);
    case Kind::binary: return sql::Param::blob(text);
    default:
      // MySQL does not read the Z, and its session is in UTC.
      if (type == Type::timestamp && dialect_ == sql::Dialect::mysql && text.ends_with('Z')) text.remove_suffix(1);
      return text;
  }
}

}  // namespace sluice::connectors::tables
