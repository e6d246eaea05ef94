#include <algorithm>
#include <random>
#include <set>

#include "base/text.h"
#include "expr/decimal.h"
#include "steps/trial.h"

namespace sluice::test {
namespace {

using namespace steps;
namespace decimal = expr::decimal;

/// Of any sign, size and scale, or now and then empty.
std::string random_number(std::mt19937& random) {
  if (random() % 10 == 0) return "";
  std::string text = random() % 3 == 0 ? "-" : "";
  text += std::to_string(random() % 9 + 1);
  for (auto more = random() % 4 == 0 ? random() % 20 : 0; more > 0; --more) text += std::to_string(random() % 10);
  return random() % 2 == 0 ? text : text + "." + std::string(random() % 3, '0') + std::to_string(random() % 20);
}

Input random_input(unsigned seed, size_t rows, size_t groups) {
  std::mt19937 random(seed);
  Input input{text_schema({"group_id", "n"})};
  while (input.rows.size() < rows) input.rows.push_back({std::to_string(random() % groups), random_number(random)});
  return input;
}

TEST(Dedupe, AgreesWithAModel) {
  const Input input = random_input(4, 3000, 400);
  for (const std::string keep : {"first", "last"}) {
    for (const bool is_ordered : {false, true}) {
      const auto beats = [&](const std::string& later, const std::string& earlier) {
        if (is_ordered && later.empty() != earlier.empty()) return earlier.empty();
        const int order = is_ordered && !later.empty() ? decimal::compare(later, earlier) : 0;
        return (order >= 0) == (keep == "last");
      };
      std::map<std::string, uint32_t> best;
      for (uint32_t row = 0; row < input.rows.size(); ++row) {
        uint32_t& chosen = best.emplace(*input.rows[row][0], row).first->second;
        if (beats(*input.rows[row][1], *input.rows[chosen][1])) chosen = row;
      }
      Lines lines;
      for (const auto& entry : best) lines.push_back(entry.second + 1);
      std::ranges::sort(lines);
      const Trial trial(dedupe_type(), "by = 'group_id'\nkeep = '" + keep + (is_ordered ? "'\norder_by = 'n'" : "'"),
                        {input});
      EXPECT_EQ(trial.outputs[0].lines, lines);
      EXPECT_EQ(trial.counts.at("it.dropped"), input.rows.size() - lines.size());
    }
  }
}

TEST(Dedupe, ComparesWholeRecordsByValueAndPassesMarkedOnes) {
  const Input input{Schema({{"a"}, {"b"}, {"n", Type::decimal}}),
                    {{"x", "", "1.5"}, {"x", "", "1.50"}, {"x", "", "1.5"}, {"x", null, "1.5"}, {"", "x", "1.5"}},
                    {Mark::spared, Mark::none, Mark::none, Mark::none, Mark::none}};
  const Trial trial(dedupe_type(), "", {input});
  EXPECT_EQ(trial.outputs[0].lines, (Lines{1, 2, 4, 5}));
  EXPECT_EQ(trial.outputs[0].marks.front(), Mark::spared);
}

TEST(Dedupe, KeepsEachRecordThatHasNothingToBeComparedBy) {
  const Input input{text_schema({"mail"}), {{""}, {"a"}, {""}, {null}, {"a"}, {null}}};
  const Trial trial(dedupe_type(), "by = 'mail'", {input});
  EXPECT_EQ(trial.outputs[0].lines, (Lines{1, 2, 3, 4, 6}));
  EXPECT_EQ(trial.outputs[0].unmarked().rows(), 5);
}

TEST(Dedupe, OrdersTimesAndRefusesDatesThatDoNotSort) {
  const std::string toml = "by = 'id'\nkeep = 'last'\norder_by = ['id', 'at']";
  const Table times{{"a", "2027-01-31 10:00:00.5Z"}, {"a", "2027-01-31 10:00:00Z"}};
  EXPECT_EQ(Trial(dedupe_type(), toml, {{Schema({{"id"}, {"at", Type::timestamp}}), times}}).rows(), Table{times[0]});
  for (const char* date : {"1/2/2027", "Jan 2, 2027"})
    EXPECT_FAILS(Trial(dedupe_type(), toml, {{text_schema({"id", "at"}), {{"a", date}}}}), "looks like a date");
}

Row aggregate_by_hand(const std::string& group, const Strings& all) {
  Strings numbers = all;
  std::erase(numbers, "");
  Row row{group,
          std::to_string(all.size()),
          std::to_string(std::set(all.begin(), all.end()).size()),
          all.front(),
          all.back(),
          join(all, "|")};
  if (!numbers.empty()) {
    std::string sum = "0";
    for (const std::string& number : numbers) sum = decimal::add(sum, number);
    const auto is_less = [](const std::string& one, const std::string& other) {
      return decimal::compare(one, other) < 0;
    };
    row.insert(row.end(), {sum, decimal::divide(sum, std::to_string(numbers.size())),
                           *std::ranges::min_element(numbers, is_less), *std::ranges::max_element(numbers, is_less)});
  }
  row.resize(10);
  return row;
}

TEST(Aggregate, AgreesWithAModel) {
  for (const size_t groups : {7, 9000}) {
    const Input input = random_input(5, 6000, groups);
    std::map<std::string, Strings> values;
    Lines lines;
    for (uint32_t row = 0; row < input.rows.size(); ++row) {
      Strings& group = values[*input.rows[row][0]];
      if (group.empty()) lines.push_back(row + 1);
      group.push_back(*input.rows[row][1]);
    }
    Table expected;
    for (const uint32_t line : lines) {
      const std::string& group = *input.rows[line - 1][0];
      expected.push_back(aggregate_by_hand(group, values[group]));
    }
    const Trial trial(aggregate_type(), R"x(by = 'group_id'
      [set]
      records = "count(*)"
      kinds = "COUNT(DISTINCT n)"
      opening = "first(n)"
      closing = "last(n)"
      list = "group_concat(n, '|')"
      total = "sum(n)"
      mean = "avg(n)"
      least = "min(n)"
      most = "max(n)")x",
                      {input});
    EXPECT_EQ(trial.rows(), expected);
    EXPECT_EQ(trial.outputs[0].lines, lines);
  }
}

Row aggregate_all(const std::string& set, const Table& rows, const Column& column = {"n"}) {
  return Trial(aggregate_type(), "set = { " + set + " }", {{Schema({column}), rows}}).rows().at(0);
}

TEST(Aggregate, TreatsNullAndAnEmptyInputAsSqlDoes) {
  const std::string set =
      "a = 'count(*)', b = 'count(n)', c = 'sum(n)', d = 'max(n)', e = 'group_concat(n)', "
      "f = 'json_group_array(n)', g = 'sum(distinct n)'";
  EXPECT_EQ(aggregate_all(set, {}), (Row{"0", "0", null, null, null, "[]", null}));
  EXPECT_EQ(aggregate_all(set, {{"2"}, {null}, {"10"}, {"2"}}, {"n", Type::integer}),
            (Row{"4", "3", "14", "10", "2,10,2", "[2,null,10,2]", "12"}));
  EXPECT_EQ(aggregate_all("a = 'json_group_array(n)', b = 'min(n)'", {{"b\""}, {"a"}}), (Row{R"(["b\"","a"])", "a"}));
  EXPECT_EQ(Trial(aggregate_type(), "by = 'n'", {{text_schema({"n"})}}).rows(), Table{});
}

TEST(Aggregate, SumsPastSixtyFourBits) {
  const Table rows(20, {"999999999999999999"});
  EXPECT_EQ(aggregate_all("a = 'sum(n)', b = 'avg(n)'", rows), (Row{"19999999999999999980", "999999999999999999"}));
  EXPECT_EQ(aggregate_all("a = 'sum(n)'", {{"1e-2"}, {"-0.06"}}, {"n", Type::real}), Row{"-0.05"});
}

TEST(Aggregate, TakesExpressionsInsideAndAroundItsCalls) {
  EXPECT_EQ(
      aggregate_all("a = 'round(avg(max(n, 2) * 2), 2)', b = \"max(a, sum(n > 1)) || ')'\"", {{"1"}, {"2"}, {"4"}}),
      (Row{"5.33", "5.33)"}));
  EXPECT_FAILS(aggregate_all("a = 'n + 1'", {}), "\"n\" is not in `by`");
  EXPECT_FAILS(aggregate_all("a = 'sum(max(n))'", {}), "cannot stand inside");
  EXPECT_FAILS(aggregate_all("a = 'sum(n'", {}), "never closed");
  EXPECT_FAILS(aggregate_all("a = 'sum(n)'", {}, {"n", Type::date}), "a number is needed");
  EXPECT_THROW(aggregate_all("a = 'sum(m)'", {}), UnknownColumn);
  EXPECT_FAILS(aggregate_all("a = 'sum(n)'", {{"12a"}}), "n is \"12a\", which is not a number");
  EXPECT_FAILS(aggregate_all("a = 'sum(n)'", {{"12a"}}, {"n", Type::text, true}), "n is a value, which");
  EXPECT_FAILS(aggregate_all("a = 'group_concat(n)'", Table(17, {std::string(1 << 20, 'x')})), "limit of 16 MiB");
}

TEST(Aggregate, SparesAGroupWithASparedRecordAndKeepsSensitivity) {
  const Input input{Schema({{"id"}, {"pay", Type::text, true}}),
                    {{"a", "1"}, {"b", "junk"}, {"b", "2"}, {"c", "junk"}},
                    {Mark::none, Mark::spared, Mark::none, Mark::spared}};
  const Trial trial(aggregate_type(), "by = 'id'\nset = { n = '1 / count(*)', total = 'sum(pay) + 1' }", {input},
                    {.spares = true});
  EXPECT_EQ(trial.outputs[0].marks, (Marks{Mark::none, Mark::spared, Mark::spared}));
  EXPECT_EQ(trial.rows()[0], (Row{"a", "1", "2"}));
  EXPECT_TRUE(!trial.schemas[0][1].sensitive && trial.schemas[0][2].sensitive);
}

}  // namespace
}  // namespace sluice::test
