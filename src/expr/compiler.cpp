#include "expr/compiler.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "expr/calls.h"
#include "expr/comparison.h"
#include "expr/function.h"

namespace sluice::expr {
namespace {

using Form = Node::Form;

Term arithmetic(const std::string& operation, std::vector<Term> operands) {
  static const std::map<std::string, std::string_view> functions{
      {"+", "_add"}, {"-", "_subtract"}, {"*", "_multiply"}, {"/", "_divide"}, {"%", "_remainder"}};
  std::ranges::transform(operands, operands.begin(), as_number);
  if ((operation == "+" || operation == "-") && std::ranges::all_of(operands, &Term::small)) {
    return {.sql = "(" + join_sql(operands, operation) + ")", .type = Type::integer, .small = true};
  }
  const Type type = unify(operands);
  return call_term(functions.at(operation), operands, operation == "/" && type != Type::real ? Type::decimal : type);
}

Term negative(const Term& operand) {
  Term number = as_number(operand);
  if (!number.is(Kind::number)) return arithmetic("-", {literal_term(Kind::number, "0"), number});
  const std::string& digits = number.literal->bytes;
  if (digits.find_first_not_of("0.") == std::string::npos) return number;
  return literal_term(Kind::number, digits[0] == '-' ? digits.substr(1) : '-' + digits);
}

Term cast(const std::string& name, const Term& value) {
  if (name == "text" || name == "varchar") return as_text(value);
  if (name == "boolean") return as_boolean(value);
  if (name == "integer" || name == "int" || name == "bigint")
    return call_term("trunc", {as_number(value)}, Type::integer);
  if (name == "date") return call_term("_date", {as_time(value)}, Type::date);
  if (name == "timestamp") return call_term("_timestamp", {as_time(value)}, Type::timestamp);
  if (name == "decimal" || name == "numeric" || name == "real" || name == "float" || name == "double") {
    return {.sql = as_number(value).sql, .type = Type::decimal};
  }
  fail("CAST has no type {}. The types are text, integer, decimal, boolean, date and timestamp", quoted_value(name));
}

Term collate(const std::string& name, Term value) {
  if (name != "nocase" && name != "binary") fail("the collations are NOCASE and BINARY, not {}", quoted_value(name));
  value.collation = name == "nocase" ? Collation::nocase : Collation::binary;
  return value;
}

Term operate(const std::string& name, std::vector<Term> operands) {
  if (name == "and" || name == "or") return connect(name, operands);
  if (name == "not") return negate(operands[0]);
  if (name == "negate") return negative(operands[0]);
  if (name == "in") return is_among(operands[0], {operands.begin() + 1, operands.end()});
  if (name == "between") {
    return connect("AND",
                   std::vector{compare(">=", operands[0], operands[1]), compare("<=", operands[0], operands[2])});
  }
  if (name == "case of") {
    for (size_t i = 1; i + 1 < operands.size(); i += 2) operands[i] = compare("=", operands[0], operands[i]);
    operands.erase(operands.begin());
  }
  if (name.starts_with("case")) return choose(operands);
  if (name == "||") return bind_call("_join", std::move(operands));
  if (name == "&" || name == "|") return bind_call(name == "&" ? "_and" : "_or", std::move(operands));
  if (name == "->>") return bind_call("json_extract", std::move(operands));
  if (name.find_first_of("+-*/%") == 0) return arithmetic(name, std::move(operands));
  return compare(name, operands[0], operands[1]);
}

class Compiler {
 public:
  explicit Compiler(const Schema& schema) : schema_(schema) {}

  Program finish(const Node& root, bool is_condition) {
    Term term = visit(root);
    const bool is_bare = !is_condition || term.type == Type::boolean;
    if (is_condition) term = as_boolean(term);
    program_.sql = is_condition ? fmt::format("CASE WHEN {} THEN 1 END", term.as_test()) : term.sql;
    program_.result.type = term.type;
    program_.literal = term.literal;
    program_.is_column = root.form == Form::column && is_bare;
    if (program_.is_column) program_.result.native_type = schema_[program_.columns[0]].native_type;
    return std::move(program_);
  }

 private:
  Term visit(const Node& node) {
    Term term = translate(node);
    check_program_size(term.sql.size());
    term.written = node.written;
    return term;
  }

  Term translate(const Node& node) {
    std::vector<Term> operands;
    operands.reserve(node.operands.size());
    size_t size = 0;
    for (const Node& operand : node.operands) {
      operands.push_back(visit(operand));
      check_program_size(size += operands.back().sql.size());
    }
    switch (node.form) {
      case Form::column: return column(node);
      case Form::literal: return literal_term(node.kind, node.text);
      case Form::cast: return cast(node.text, operands[0]);
      case Form::collate: return collate(node.text, operands[0]);
      case Form::operation: return operate(node.text, std::move(operands));
      default: return bind_user_call(node.text, std::move(operands));
    }
  }

  Term column(const Node& node) {
    if (node.written.starts_with('"') && !schema_.find(node.text) && suggest(node.text, schema_.names()).empty()) {
      throw UnknownColumn(node.text,
                          fmt::format("there is no column {}. Double quotes name a column; text goes in single quotes",
                                      quoted_value(node.text)));
    }
    const size_t index = schema_.index_of(node.text);
    const size_t input = std::ranges::find(program_.columns, index) - program_.columns.begin();
    if (input == program_.columns.size()) {
      program_.columns.push_back(index);
      program_.types.push_back(schema_[index].type);
      program_.result.sensitive |= schema_[index].sensitive;
    }
    return {.sql = fmt::format("c{}", input), .type = schema_[index].type};
  }

  const Schema& schema_;
  Program program_;
};

void add_columns(const Node& node, Schema& schema) {
  if (node.form == Form::column && !schema.find(node.text)) schema.add({.name = node.text, .type = Type::any});
  for (const Node& operand : node.operands) add_columns(operand, schema);
}

}  // namespace

Program compile(const Node& root, const Schema& schema, bool is_condition) {
  return Compiler(schema).finish(root, is_condition);
}

Schema columns_of(const Node& root) {
  Schema schema;
  add_columns(root, schema);
  return schema;
}

Program compile_without_schema(const Node& root) { return compile(root, columns_of(root), false); }

}  // namespace sluice::expr
