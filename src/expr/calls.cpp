#include "expr/calls.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "expr/comparison.h"
#include "expr/function.h"

namespace sluice::expr {
namespace {

constexpr size_t most_arguments = 120;

void check_count(std::string_view name, size_t count, size_t least, size_t most) {
  if (count >= least && count <= most) return;
  if (name.starts_with('_')) fail("it has more than {} operands in a row. Put some in parentheses", most);
  fail("{}() takes {}{}, not {}", name, least == most ? "" : fmt::format("{} to ", least), counted(most, "argument"),
       count);
}

Term convert(char parameter, const Term& argument) {
  switch (parameter) {
    case 'n': return as_number(argument);
    case 'i': return argument.small ? argument : call_term("_integer", {as_number(argument)}, Type::integer);
    case 'd': return as_time(argument);
    case 'b': return argument.type == Type::binary ? argument : as_text(argument);
    case 'l':
      if (!argument.is(Kind::text)) fail("{} must be text in single quotes", printable(argument.written, 60));
      return argument;
    default: return as_text(argument);
  }
}

Term first_known(std::vector<Term> arguments) {
  // Beside a value that is not text, as in `coalesce(grade, 0)`, an empty cell is a missing one.
  if (std::ranges::any_of(arguments, [](const Term& term) {
        return term.type != Type::text && term.type != Type::any && term.literal;
      })) {
    for (Term& term : arguments) {
      if (!term.literal && (term.type == Type::text || term.type == Type::any))
        term.sql = "nullif(" + term.sql + ", '')";
    }
  }
  const Type type = unify(arguments);
  return {.sql = "coalesce(" + join_sql(arguments) + ")", .type = type};
}

Term null_if(std::vector<Term> arguments) {
  return choose(std::vector{compare("=", arguments[0], arguments[1]), literal_term(Kind::null, ""), arguments[0]});
}

/// A function whose result takes its type from its arguments, or that does not evaluate all of them.
struct Special {
  size_t least;
  size_t most;
  Term (*bind)(std::vector<Term>);
};

const std::map<std::string, Special>& specials() {
  constexpr auto least = [](std::vector<Term> terms) { return extreme(-1, std::move(terms)); };
  constexpr auto greatest = [](std::vector<Term> terms) { return extreme(1, std::move(terms)); };
  constexpr auto either = [](std::vector<Term> terms) { return choose(std::exchange(terms, {})); };
  static const std::map<std::string, Special> all{{"coalesce", {2, most_arguments, first_known}},
                                                  {"ifnull", {2, 2, first_known}},
                                                  {"nullif", {2, 2, null_if}},
                                                  {"iif", {3, 3, either}},
                                                  {"if", {3, 3, either}},
                                                  {"min", {2, most_arguments, least}},
                                                  {"least", {2, most_arguments, least}},
                                                  {"max", {2, most_arguments, greatest}},
                                                  {"greatest", {2, most_arguments, greatest}}};
  return all;
}

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

[[noreturn]] void refuse_function(const std::string& name) {
  if (name.starts_with("rand") || name.starts_with("uuid")) {
    fail("there is no {}(): a record would look changed on every run. Hash its key with sha256()", name);
  }
  std::vector<std::string> known;
  for (const auto& special : specials()) known.push_back(special.first);
  for (const Function& function : functions()) {
    if (!function.name.starts_with('_')) known.emplace_back(function.name);
  }
  fail("there is no function {}.{}", quoted_value(name), suggest(name, known));
}

}  // namespace

Term choose(std::span<const Term> parts) {
  std::vector<Term> results;
  for (size_t i = 1; i < parts.size(); i += 2) results.push_back(parts[i]);
  results.push_back(parts.back());
  Term choice{.sql = "CASE", .type = unify(results)};
  for (size_t i = 0; i + 1 < results.size(); ++i) {
    choice.sql += fmt::format(" WHEN {} THEN {}", as_boolean(parts[2 * i]).as_test(), results[i].sql);
  }
  choice.sql += fmt::format(" ELSE {} END", results.back().sql);
  return choice;
}

Term bind_call(std::string_view name, std::vector<Term> arguments) {
  const Function& function = *find_function(name);
  std::string letters(function.parameters);
  const size_t least = std::min(letters.find_first_of("?*"), letters.size());
  const bool repeats = std::erase(letters, '*') > 0;
  std::erase(letters, '?');
  check_count(name, arguments.size(), least, repeats ? most_arguments : letters.size());

  std::vector<std::optional<std::string>> literals;
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = convert(letters[std::min(i, letters.size() - 1)], arguments[i]);
    literals.push_back(arguments[i].is(Kind::text) ? std::optional(arguments[i].literal->bytes) : std::nullopt);
  }
  if (function.check != nullptr) function.check(literals);

  Term call = call_term(name, arguments, function.result ? *function.result : arguments[0].type);
  if (!function.sql.empty()) {
    call.sql = fmt::format(fmt::runtime(function.sql), join_sql(arguments), arguments[0].sql, arguments.back().sql);
  }
  call.small = function.small;
  return call;
}

Term bind_user_call(const std::string& name, std::vector<Term> arguments) {
  if (const auto special = specials().find(name); special != specials().end()) {
    check_count(name, arguments.size(), special->second.least, special->second.most);
    return special->second.bind(std::move(arguments));
  }
  if (name.starts_with('_') || find_function(name) == nullptr) refuse_function(name);
  return bind_call(name, std::move(arguments));
}

}  // namespace sluice::expr
