#include "expr/expression.h"
#include "expr/template.h"
#include "fuzz/target.h"
#include "record/number_text.h"
#include "sql/scan.h"
#include "support/records.h"

namespace sluice::fuzz {
namespace {

void read_expression(const std::string& input) {
  static const Schema schema(
      {{"t"}, {"n", Type::integer}, {"d", Type::decimal}, {"b", Type::boolean}, {"w", Type::date}});
  static const Batch batch = test::make_batch(
      schema,
      {{"12", "7", "1.10", "true", "2027-01-31"}, {{}, {}, {}, {}, {}}, {"-0.5", "-3", "0", "false", "0001-01-01"}});
  const expr::Context context{
      .timezone = "America/Chicago", .time_limit = Milliseconds(1000), .arguments = {{"p", {.text = "Zoë"}}}};
  expr::Expression expression(utf8(input), schema, context);
  std::vector<Value> results(batch.rows());
  Arena arena;
  expression.evaluate(batch, results, arena);
  for (const Value& value : results) {
    require(value.kind == Kind::binary || !formats::find_invalid_utf8(value.view()), "text is UTF-8");
    require(value.is_null() || expression.result().type != Type::integer || is_plain_integer(value.view()),
            "an integer comes plain");
  }
}

const Listed expression("expression", read_expression,
                        split(R"sql(CASE WHEN t >= 9 THEN -n * 1e3 / 7 % 5 END -- c
n IN (1, 2) OR [t] NOT BETWEEN 1 AND 2 OR "t" LIKE 'it''s%' OR t GLOB '[a-z]*' OR d IS DISTINCT FROM NULL AND NOT b
lpad(title(unaccent(:p)), 9, '*') || substr(t, -1, 2) || printf('%5.2f %,d', d, n) || split_part(t, '.', -1)
regexp_replace(:p, '(?i)(z)', '\1\1') || left(hex(md5(t)), 3) || char(233) || trim(t, '1') || replace(t, '1', :p)
format_date(date_add(w, 1, 'month'), '%d %b') || date_diff(w, today(), 'day') || strftime('%j', 'now', '+1 day')
coalesce('{"a":[1]}' ->> 'a', CAST(pow(2, 8) + sqrt(abs(n)) AS text), iif(b, 'x', t), json_extract('[1]', '$[0]'))
parse_timestamp('1/2/2027 14:05', '%m/%d/%Y %H:%M') < now() AND t = 'a' COLLATE NOCASE
max(n & 3, floor(d), round(d, 1), age(w)))sql",
                              '\n'));

/// A template, and the value of its names.
void read_template(const std::string& input) {
  using expr::Escape;
  const Texts lines = lines_of(input, 2);
  const expr::Template parsed(lines[0]);
  for (const Escape escape :
       {Escape::none, Escape::url, Escape::html, Escape::header, Escape::json, Escape::dn, Escape::path}) {
    require(!formats::find_invalid_utf8(parsed.render({{"a", lines[1]}, {"b", ""}}, escape)), "text is UTF-8");
  }
}

const Listed templates("template", read_template,
                       {"x/{{a}}{{#a}}-{{{a}}}{{/a}}{{^b}}{{! c }}{{& a }}{{/b}}\n <Zoë>/\"..\", "});

void read_statement(const std::string& input) {
  for (const auto dialect : {sql::Dialect::sqlite, sql::Dialect::mysql, sql::Dialect::postgres}) {
    std::string joined;
    for (std::string_view rest = input; !rest.empty();) joined += sql::take_token(dialect, rest).text;
    require(joined == input, "the tokens make up the statement");
    sql::without_values(dialect, input);
  }
}

const Listed statement("statement", read_statement,
                       {"SELECT `a`, \"b\", [c], 'it''s\\'', E'x', $t$ y $t$, 0x1F, 1.5e3 /* c */ "
                        "FROM t WHERE a IN (1, 2) -- d\n# e"});

}  // namespace
}  // namespace sluice::fuzz
