#include "expr/evaluate.h"

namespace sluice::test {
namespace {

std::vector<Cell> pupil() {
  return {{{"grade"}, Kind::text, "10"},
          {{"nine"}, Kind::text, "9"},
          {{"kinder"}, Kind::text, "K"},
          {{"blank"}, Kind::text, ""},
          {{"absent"}, Kind::null, ""},
          {{"SIS ID"}, Kind::text, "007"},
          {{"after.status"}, Kind::text, "Active"},
          {{"flag"}, Kind::text, "Y"},
          {{"us_date"}, Kind::text, "1/2/2027"},
          {{"level", Type::integer}, Kind::number, "10"},
          {{"unset", Type::integer}, Kind::null, ""},
          {{"huge", Type::integer}, Kind::number, "123456789012345678901234567890"},
          {{"price", Type::decimal}, Kind::number, "1.10"},
          {{"ratio", Type::real}, Kind::number, "1.5e-3"},
          {{"active", Type::boolean}, Kind::boolean, "true"},
          {{"born", Type::date}, Kind::text, "2011-11-06"},
          {{"seen", Type::timestamp}, Kind::text, "2027-01-31 03:00:00.50Z"},
          {{"photo", Type::binary}, Kind::binary, "\xFF\x01"},
          {{"any_number", Type::any}, Kind::number, "10"},
          {{"any_text", Type::any}, Kind::text, "10"},
          {{"any_word", Type::any}, Kind::text, "K"},
          {{"any_true", Type::any}, Kind::boolean, "true"},
          {{"any_json", Type::any}, Kind::json, R"({"a":{"n":0.10000000000000000001},"s":"x\ny"})"},
          {{"pin", Type::text, true}, Kind::text, "hunter2"}};
}

void expect_true(const std::vector<std::string>& conditions) {
  for (const std::string& condition : conditions) expect_values({{condition, "true"}}, pupil());
}

TEST(Comparison, TextMeetsANumberAsANumber) {
  expect_true({"grade >= 9",
               "9 < grade",
               "grade = 10.0",
               "grade IN (9, 10)",
               "grade NOT IN (1, 2)",
               "grade BETWEEN 9 AND 12",
               "CASE grade WHEN 10 THEN true ELSE false END",
               "max(grade, 9) = 10",
               "min(grade, 9) = 9",
               "nullif(grade, 10) IS NULL",
               "substr(grade, 1, 2) > 9",
               "trim(grade) >= 9",
               "grade || '' > 9",
               "coalesce(grade, 0) > 9",
               "grade IS 10",
               "\"SIS ID\" = 7",
               "\"SIS ID\" <> '7'",
               "iif(active, grade, 0) > 9",
               "grade = level",
               "nine < level"});
}

TEST(Comparison, ALiteralTakesTheTypeOfItsColumn) {
  expect_true({"level >= '9'",
               "level IN ('9', '10')",
               "level = '010'",
               "price = '1.1'",
               "price IN (1.1, 2)",
               "active = true",
               "active = 'yes'",
               "active = 1",
               "active IS TRUE",
               "active IS NOT FALSE",
               "flag = true",
               "born = '2011-11-6'",
               "born < '2011-11-06 00:00:01'",
               "born IN ('2011-11-06')",
               "unset = ''",
               "level <> ''",
               "ratio = 0.0015",
               "seen = '2027-01-31T04:00:00.5+01:00'",
               "seen < '2027-01-31'",
               "seen > born"});
  expect_errors({{"born > '1/2/2027'", "2027-01-31"},
                 {"us_date > '1/1/2027'", "2027-01-31"},
                 {"born > 2010", "not a date"},
                 {"born > 2010-01-01", "date"},
                 {"level = 'K'", "not a number"},
                 {"born + 1", "date_add"},
                 {"active = 'maybe'", "true or false"},
                 {"level = NULL", "IS NULL"},
                 {"photo = 'x'", "binary"}},
                pupil());
}

TEST(Comparison, ValuesFromJsonFollowTheSameRules) {
  expect_true({"any_number >= 9", "any_text >= 9", "any_number >= '9'", "any_number = '10'", "any_number = any_text",
               "any_number IN ('9', '10.0')", "any_number <> 'K'", "any_word <> any_number", "any_word IN (1, 'K')",
               "any_true", "any_true = true", "any_true = 'true'", "max(any_number, '9') = 10",
               "coalesce(any_number, 0) > 9", "any_json ->> '$.a.n' > 0.1"});
  expect_errors({{"any_word >= 9", "`types`"}, {"any_word > any_number", "`types`"}, {"any_json + 1", "not a number"}},
                pupil());
  expect_values({{"json_extract(any_json, '$.a.n')", "0.10000000000000000001"},
                 {"any_json ->> 's'", "x\ny"},
                 {"any_json ->> 'z'", "NULL"}},
                pupil());
}

TEST(Comparison, TextWithNoSingleAnswerFailsWithAdvice) {
  for (const char* text :
       {"kinder >= 9", "kinder = 9", "kinder IN (1, 2)", "kinder + 1", "CAST(kinder AS integer)", "abs(kinder)",
        "NOT kinder", "iif(kinder, 1, 0)", "grade > nine", "grade >= '9'", "max(grade, nine)", "us_date > '2027-01-01'",
        "date(us_date)", "us_date < replace(us_date, '1/', '10/')"}) {
    expect_errors({{text, "`types`"}}, pupil());
  }
  expect_true({"grade < nine COLLATE BINARY", "kinder > grade", "kinder = 'k' COLLATE NOCASE",
               "kinder COLLATE NOCASE IN ('a', 'k')"});
}

TEST(Comparison, AnEmptyCellActsAsNull) {
  expect_values({{"blank >= 9", "NULL"},
                 {"blank < 9", "NULL"},
                 {"blank + 1", "NULL"},
                 {"NOT blank", "NULL"},
                 {"blank < '2027-01-01'", "NULL"},
                 {"coalesce(blank, 0) < 9", "true"},
                 {"coalesce(blank, 'x')", ""},
                 {"blank IS NULL", "false"},
                 {"level IN (1, NULL)", "NULL"},
                 {"absent OR active", "true"},
                 {"absent AND active", "NULL"},
                 {"unset IS NOT DISTINCT FROM absent", "true"}},
                pupil());
}

TEST(Comparison, AGuardProtectsWhatFollowsIt) {
  expect_true({"kinder = 'K' OR kinder >= 9", "NOT (kinder <> 'K' AND kinder >= 9)", "kinder IN (1, 2, 'K')",
               "CASE WHEN level = 10 THEN true ELSE 1 / 0 > 1 END", "coalesce(level, 1 / 0) = 10"});
}

TEST(Arithmetic, IsExact) {
  expect_values({{"7 / 2", "3.5"},
                 {"6 / 2", "3"},
                 {"10.00 / 4", "2.50"},
                 {"2 / 3", "0.6666666666666667"},
                 {"0.1 + 0.2", "0.3"},
                 {"price * 3", "3.30"},
                 {"-7 % 3", "-1"},
                 {"7.5 % 2", "1.5"},
                 {"1 - -1", "2"},
                 {"2 + 3 * 4 - 1", "13"},
                 {"10 - 2 - 3", "5"},
                 {"10 - (2 - 3)", "11"},
                 {"-price", "-1.10"},
                 {"9223372036854775807 + 1", "9223372036854775808"},
                 {"999999999 * 999999999 * 999999999", "999999997000000002999999999"},
                 {"huge + 1", "123456789012345678901234567891"},
                 {"huge = 123456789012345678901234567891", "false"},
                 {"coalesce(huge, 0)", "123456789012345678901234567890"},
                 {"ratio * 1000", "1.5000"},
                 {"round(2.675, 2)", "2.68"},
                 {"round(-0.4)", "0"},
                 {"round(1250, -2)", "1300"},
                 {"floor(-1.5)", "-2"},
                 {"ceil(1.01)", "2"},
                 {"CAST(7 / 2 AS integer)", "3"},
                 {"pow(1.1, 2)", "1.21"},
                 {"pow(2, -2)", "0.25"},
                 {"sqrt(2.25)", "1.5"},
                 {"level & 2", "2"},
                 {"(level > 1) + active", "2"}},
                pupil());
  expect_errors({{"1 / 0", "division by zero"},
                 {"level % 0.0", "division by zero"},
                 {"sqrt(-1)", "no result"},
                 {"pow(9, 999999999)", "2,000 digits"}},
                pupil());
}

TEST(Arithmetic, AgreesWithWholeCentsOnEveryPair) {
  const auto money = [](int cents) {
    return fmt::format("{}{}.{:02}", cents < 0 ? "-" : "", abs(cents) / 100, abs(cents) % 100);
  };
  const Schema schema({{"a", Type::decimal}, {"b", Type::decimal}});
  Table rows;
  std::vector<std::string> expected;
  for (int a = -1100; a <= 1100; a += 55) {
    for (int b = -1100; b <= 1100; b += 44) {
      rows.push_back({money(a), money(b)});
      expected.push_back(fmt::format("{} {} {} {}", money(a + b), money(a - b), money(a * 3), a < b));
    }
  }
  expr::Expression expression("concat_ws(' ', a + b, a - b, a * 3, a < b)", schema, {});
  EXPECT_EQ(evaluate_all(expression, make_batch(schema, rows)), expected);
}

TEST(Names, MatchAsColumnsDoAndAreNeverText) {
  expect_true({"\"sis id\" = '007'", "[SIS ID] = `SIS ID`", "after.status = 'Active'", "GRADE = '10' -- a note",
               "'it''s' /* note */ LIKE 'it_s'"});
  expect_errors({{"\"grad\" = '10'", "Did you mean \"grade\"?"},
                 {"grade = \"withdrawn\"", "single quotes"},
                 {"SIS ID = 1", "double quotes"}},
                pupil());
}

TEST(Syntax, OnlyOneExpressionOverTheRecordPasses) {
  const Cases refused{{"", "empty"},
                      {"1; SELECT 2", "one expression"},
                      {"(SELECT 1)", "own record"},
                      {"a IN batch", "syntax error"},
                      {"1) FROM x WHERE (1", "syntax error"},
                      {"random()", "every run"},
                      {"load_extension('x')", "no function"},
                      {"readfile('x')", "no function"},
                      {"_add(1, 2)", "no function"},
                      {"lowr(a)", "Did you mean \"lower\"?"},
                      {"lower(a, b)", "takes 1 argument"},
                      {"a = 'x", "never closed"},
                      {"a = ?", "syntax error"},
                      {"a >", "at the end"},
                      {"a = ‘x’", "curly"},
                      {"a REGEXP '('", "not valid"},
                      {"date_add(a, 1, 'moon')", "units"},
                      {"parse_date(a, '%m/%d')", "one year"},
                      {"printf('%s')", "needs 1 value"},
                      {std::string(5000, '(') + "1", "too deeply"}};
  for (const auto& entry : refused) EXPECT_FAILS(expr::check_syntax(entry.first), entry.second);
}

TEST(Syntax, LongListsAndChainsWork) {
  std::string list = "0";
  std::string chain = "level = 0";
  for (int i = 1; i < 5000; ++i) list += fmt::format(", {}", i);
  for (int i = 1; i < 300; ++i) chain += fmt::format(" OR level = {}", i);
  std::string nested = "grade";
  for (int i = 0; i < 25; ++i) nested = fmt::format("replace({}, 'x', 'y')", nested);
  expect_true({"grade IN (" + list + ")", chain, nested + " = 10"});
}

TEST(Sensitivity, ErrorsNeverQuoteAValue) {
  for (const char* text : {"pin > 1", "NOT pin", "date(pin)", "year(pin)", "parse_date(pin, '%F')",
                           "'x' REGEXP '(' || pin", "printf('%d', pin)", "json_extract(pin, '$.a')", "date('now', pin)",
                           "strftime('%Q' || pin, 'now')", "upper(pin) + 1"}) {
    const std::string error = error_of([&] { evaluate(text, pupil()); });
    EXPECT_CONTAINS(error, text);
    EXPECT_LACKS(error, "hunter2");
    EXPECT_LACKS(error, "HUNTER2");
  }
}

TEST(TextFunctions, KnowUnicode) {
  expect_values({{"lower('ÉMILE ΟΔΟΣ')", "émile οδος"},
                 {"upper('straße')", "STRASSE"},
                 {"upper('a{z`@')", "A{Z`@"},
                 {"'Émile' LIKE 'é_i%'", "true"},
                 {"title('o''BRIEN-éMILE john''s')", "O'Brien-Émile John's"},
                 {"unaccent('ßøĐłÉễ й हिंदी')", "ssoDlEe й हिंदी"},
                 {"length('né')", "2"},
                 {"instr('éé@', '@')", "3"},
                 {"substr('héllo', 2, 2)", "él"},
                 {"lpad('é', 4, 'ñ0')", "ñ0ñé"},
                 {"char(233)", "é"}});
}

TEST(TextFunctions, CutJoinAndPad) {
  expect_values({{"substr('abcde', -2)", "de"},
                 {"substr('abcde', 0, 2)", "a"},
                 {"substr('abcde', 3, -1)", "b"},
                 {"substr('abcde', 1, -1)", ""},
                 {"substr('abcde', -7, 3)", "a"},
                 {"left('abc', 2) || right('abc', 2)", "abbc"},
                 {"'a' || NULL", "NULL"},
                 {"concat('a', NULL, 1.50, true)", "a1.50true"},
                 {"concat_ws('-', NULL, 'a', NULL, 'b')", "a-b"},
                 {"lpad(42, 5, '0')", "00042"},
                 {"rpad('long', 2)", "long"},
                 {"replace('a.b.', '.', '--')", "a--b--"},
                 {"split_part('a,b,c', ',', 2)", "b"},
                 {"split_part('a,b,c', ',', -1)", "c"},
                 {"split_part('a', ',', 2)", ""},
                 {"ltrim('007', '0')", "7"},
                 {"printf('%05d|%-3s|%,.2f%%', -42, 'é', 1234.565)", "-0042|é  |1,234.57%"},
                 {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"},
                 {"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"},
                 {"left(sha256('abc'), 16)", "ba7816bf8f01cfea"},
                 {"hex(photo)", "FF01"}},
                pupil());
}

TEST(TextFunctions, MatchPatterns) {
  expect_values({{"'a.c' LIKE 'a.'", "false"},
                 {"'50%' LIKE '50!%' ESCAPE '!'", "true"},
                 {"'500' NOT LIKE '50!%' ESCAPE '!'", "true"},
                 {"'a1' GLOB '[a-c][^a]*'", "true"},
                 {"'A1' GLOB 'a?'", "false"},
                 {R"('ab12' REGEXP '\d+$')", "true"},
                 {R"(regexp_extract('a@b.c', '@(\w+)'))", "b"},
                 {"regexp_extract('a', 'z')", "NULL"},
                 {R"(regexp_replace('(555) 12-3', '\D', ''))", "555123"},
                 {R"(regexp_replace('Lee, Jo', '(\w+), (\w+)', '\2 \1'))", "Jo Lee"},
                 {"regexp_replace('éxb', 'x*', '-')", "-é-b-"},
                 {"regexp_replace('aaa', '^a', 'b')", "baa"}});
}

TEST(DateFunctions, SeeTheRunsTimeAndTheJobsZone) {
  expect_values({{"today()", "2027-02-28"},
                 {"now()", "2027-03-01 03:30:00Z"},
                 {"date('now')", "2027-03-01"},
                 {"CURRENT_TIMESTAMP", "2027-03-01 03:30:00"},
                 {"datetime('now', 'localtime')", "2027-02-28 21:30:00"},
                 {"datetime('2027-07-01 12:00', 'utc')", "2027-07-01 17:00:00"},
                 {"strftime('%Y', 'now', '-1 year')", "2026"},
                 {"date(born, 'start of month', '+1 day')", "2011-11-02"},
                 {"date(86400, 'unixepoch')", "1970-01-02"},
                 {"CAST(seen AS date)", "2027-01-30"},
                 {"format_date(seen, '%d %b %H:%M')", "30 Jan 21:00"},
                 {"age(born)", "15"},
                 {"age('2000-03-01')", "26"}},
                pupil());
  expect_errors({{"date(born, 'next week')", "modifier"}, {"date('2027-02-30')", "not a real date"}}, pupil());
}

TEST(DateFunctions, FollowTheCalendar) {
  expect_values({{"parse_date(us_date, '%m/%d/%Y')", "2027-01-02"},
                 {"parse_date(blank, '%F')", "NULL"},
                 {"format_date(born, '%m/%d/%Y')", "11/06/2011"},
                 {"date_add('2027-01-31', 1, 'month')", "2027-02-28"},
                 {"date_add(born, -6, 'days')", "2011-10-31"},
                 {"year(born) * 100 + month(born)", "201111"},
                 {"date_add('2027-03-13 18:00:00Z', 1, 'day')", "2027-03-14 17:00:00Z"},
                 {"date_add('2027-03-13 18:00:00Z', 24, 'hour')", "2027-03-14 18:00:00Z"},
                 {"date_diff('2027-01-15', '2027-03-14', 'month')", "1"},
                 {"date_diff('2027-03-01', '2027-02-01', 'day')", "-28"},
                 {"age('2008-02-29', '2027-02-28')", "18"},
                 {"age('2008-02-29', '2027-03-01')", "19"}},
                pupil());
  expect_errors({{"date_add(born, 9000, 'year')", "9999"}, {"date_add(born, 1, 'hour')", "timestamp"}}, pupil());
}

}  // namespace
}  // namespace sluice::test
