#include <algorithm>
#include <map>
#include <random>

#include "diff_fixture.h"

namespace sluice::diff {
namespace {

ChangeCounts fresh_in(const ChangeSet& changes) { return changes.count(changes.fresh); }

TEST_F(Diff, FindsChangesWithTheirOldValues) {
  sync({{"001", "a"}, {"01", "b"}, {"1", "c"}});
  EXPECT_EQ(sync({{"2", "d"}, {"1", "c"}, {"001", "x"}}), (Lines{"insert >2,d", "update 001,a>001,x", "delete 01,b>"}));
  EXPECT_EQ(sync({{"001", "x"}, {"2", "d"}, {"1", "c"}}), Lines{});
}

TEST_F(Diff, NullEmptyAndTheWordNullDiffer) {
  sync({{"1", std::nullopt}});
  EXPECT_EQ(sync({{"1", ""}}), Lines{"update 1,~>1,"});
  EXPECT_EQ(sync({{"1", "NULL"}}), Lines{"update 1,>1,NULL"});
}

TEST_F(Diff, ValuesOfEverySizeComeBackExact) {
  for (const size_t size : {31, 32, 33, 239, 240, 255, 256, 70'000, 3'000'000}) {
    const std::string id = std::to_string(size);
    EXPECT_TRUE(sync({{id, std::string(size, 'x')}}).at(0) == fmt::format("insert >{},{}", id, std::string(size, 'x')))
        << size;
  }
}

TEST_F(Diff, PartsOfACompositeKeyDoNotRunTogether) {
  layout.key = {0, 1};
  EXPECT_EQ(sync({{"a", "bc"}, {"ab", "c"}, {"c", "ab"}}).size(), 3);
  layout.key = {1, 0};
  EXPECT_EQ(sync({{"a", "bc"}, {"ab", "c"}, {"c", "ab"}}), Lines{});
}

TEST_F(Diff, OrderAndCaseOfColumnsMakeNoChange) {
  sync({{"1", "a"}});
  layout = {test::text_schema({"NAME", "Id"}), {1}};
  EXPECT_EQ(sync({{"a", "1"}}), Lines{});
  layout = {test::text_schema({"id", "age", "name"}), {0}};
  EXPECT_EQ(sync({{"1", "9", "a"}}), Lines{"update 1,~,a>1,9,a"});
}

TEST_F(Diff, DecimalsKeepTheirScaleButIgnoreItInComparison) {
  layout.schema[1].type = Type::decimal;
  EXPECT_EQ(sync({{"1", "3.50"}, {"2", "10.0"}}), (Lines{"insert >1,3.50", "insert >2,10.0"}));
  EXPECT_EQ(sync({{"1", "3.5"}, {"2", "1"}}), Lines{"update 2,10.0>2,1"});
}

TEST_F(Diff, RepeatedOrEmptyKeyFails) {
  EXPECT_FAILS(compare({{"7", "Ann"}, {"8", "Cy"}, {"7", "Bob"}}), "id \"7\" also appears on line 1");
  sync({{"7", "Ann"}});
  EXPECT_FAILS(compare({{"7", "Ann"}, {"7", "Ann"}}), "id \"7\" also appears on line 1");
  EXPECT_FAILS(compare({{"", "Ann"}}), "the key column \"id\" is empty");
  layout.schema[0].sensitive = true;
  EXPECT_FAILS(compare({{"9", "a"}, {"9", "b"}}), "id [hidden] also appears");
}

TEST_F(Diff, DuplicatesKeepTheFirstOrLastWhetherKnownOrNew) {
  const test::Table rows{{"7", "Ann"}, {"7", "Bob"}, {"7", "Cy"}};
  EXPECT_EQ(sync(rows, {.on_duplicate = OnDuplicate::last}), Lines{"insert >7,Cy"});
  EXPECT_EQ(sync(rows, {.on_duplicate = OnDuplicate::last}), Lines{});
  EXPECT_EQ(sync(rows, {.on_duplicate = OnDuplicate::first}), Lines{"update 7,Cy>7,Ann"});
}

TEST_F(Diff, RecordsInDoubtAreSentAgainButNotJudgedAgain) {
  sync({{"1", "a"}, {"2", "b"}});
  const ChangeSet lost = compare({{"1", "x"}, {"3", "c"}, {"4", "d"}});
  settle(lost, {.unknown = lost.all()});
  const ChangeSet next = compare({{"1", "a"}, {"2", "b"}, {"3", "c"}});
  EXPECT_EQ(read(next.segments, next.all()), (Lines{"update 1,a>1,a", "update 2,b>2,b", "insert >3,c", "delete 4,d>"}));
  EXPECT_EQ(next.count(next.fresh), (ChangeCounts{0, 0, 1}));
  EXPECT_EQ(fresh_in(compare({{"1", "x"}, {"3", "bad feed"}, {"4", "d"}})), (ChangeCounts{1, 0, 0}));
}

TEST_F(Diff, UndeliveredUpdateIsClearedOnlyAsItWas) {
  sync({{"1", "a"}, {"2", "b"}, {"3", "c"}});
  settle(compare({{"1", "x"}, {"2", "x"}, {"3", "x"}}), {.rejected = Bitmap::range(2, 3)});
  EXPECT_EQ(fresh_in(compare({{"1", "x"}, {"2", "bad feed"}, {"3", "mended"}})), (ChangeCounts{0, 1, 0}));
}

TEST_F(Diff, DestinationsIdFollowsARecordThroughUpdates) {
  const ChangeSet first = compare({{"1", "a"}});
  settle(first, {.accepted = first.all(), .ids = {{0, "u-17"}}});
  sync({{"1", "b"}});
  EXPECT_EQ(compare({}).deletes().marks(0).id, "u-17");
}

TEST_F(Diff, KeyOrderIsNumericForNumbers) {
  layout.schema[0].type = Type::integer;
  const ChangeSet changes = compare({{"10", ""}, {"-2", ""}, {"9", ""}, {"-10", ""}});
  EXPECT_EQ(read(changes.segments, changes.all(), Order::by_key),
            (Lines{"insert >-10,", "insert >-2,", "insert >9,", "insert >10,"}));
}

TEST_F(Diff, BaselineMatchesAModelThroughManyDaysAndStaysCompact) {
  std::mt19937 random(7);
  std::map<std::string, std::string> source;
  std::map<std::string, std::string> held;
  for (int day = 0; day < 40; ++day) {
    for (size_t edits = day % 16 == 0 ? 5000 : random() % 60; edits > 0; --edits) {
      const std::string id = std::to_string(random() % 5000);
      source[id] = std::to_string(random()) + std::string(random() % 200, '.');
      if (random() % 5 == 0) source.erase(id);
    }
    test::Table rows;
    for (const auto& [id, name] : source) rows.push_back({id, name});
    std::ranges::shuffle(rows, random);

    const ChangeSet changes = compare(rows);
    const Lines lines = read(changes.segments, changes.all());
    Outcomes outcomes;
    for (size_t number = 0; number < lines.size(); ++number) {
      const size_t start = lines[number].find_first_of("0123456789");
      const std::string id = lines[number].substr(start, lines[number].find(',') - start);
      const std::string op = !source.contains(id) ? "delete" : held.contains(id) ? "update" : "insert";
      ASSERT_EQ(lines[number], fmt::format("{} {}>{}", op, held.contains(id) ? id + "," + held[id] : "",
                                           source.contains(id) ? id + "," + source[id] : ""));
      if (day < 39 && random() % 10 == 0) continue;
      outcomes.accepted.add(number);
      source.contains(id) ? void(held[id] = source[id]) : void(held.erase(id));
    }
    settle(changes, outcomes);
    ASSERT_EQ(baseline.records(), held.size());
    ASSERT_LE(baseline.segments.size(), 12);
    ASSERT_LE(total_size(baseline.segments), held.size() * 6 / 5);
  }
  EXPECT_TRUE(held == source);
}

TEST_F(Diff, RecordsThatHaveNotChangedCanKeepTheirOrder) {
  keeps_order = true;
  test::Table rows;
  for (size_t id = 0; id < 20'000; ++id) rows.push_back({std::to_string(id), std::string(150, '.')});
  const Lines first = sync(rows);
  Lines kept;
  for (size_t id = 0; id < rows.size(); ++id) id % 4 == 0 ? void(rows[id][1] = "new") : kept.push_back(first[id]);
  sync(rows);
  ASSERT_LT(total_size(baseline.segments), 25'000);
  Lines held = read(baseline.segments, live_positions(baseline.segments));
  held.resize(kept.size());
  EXPECT_TRUE(held == kept);
}

TEST_F(Diff, LargeBaselineIsRewrittenALittleEachDay) {
  constexpr size_t records = 40'000;
  std::mt19937 random(11);
  test::Table rows;
  for (size_t id = 0; id < records; ++id) rows.push_back({std::to_string(id), std::string(150, '.')});
  const ChangeSet first = compare(rows);
  settle(first, {.accepted = first.all(), .ids = {{records - 1, "u-17"}}});
  const store::BlobId oldest = baseline.segments.front().entries;

  for (int day = 0; day < 40; ++day) {
    test::Table edited;
    for (size_t id = day % 2; id < records - 100; id += 2 * (1 + random() % 50)) {
      rows[id][1] = std::to_string(day) + std::string(150, '.');
      edited.push_back(rows[id]);
    }
    const std::vector<Segment> before = baseline.segments;
    sync(edited, {.coverage = Coverage::delta});
    size_t written = 0;
    for (const Segment& segment : baseline.segments)
      written += std::ranges::count(before, segment.entries, &Segment::entries) == 0 ? segment.size : 0;
    ASSERT_LT(written, records / 3) << day;
    ASSERT_LE(total_size(baseline.segments), 3 * records);
  }
  EXPECT_EQ(std::ranges::count(baseline.segments, oldest, &Segment::entries), 0);
  rows.pop_back();
  const ChangeSet last = compare(rows);
  EXPECT_EQ(last.count(last.all()), (ChangeCounts{0, 0, 1}));
  EXPECT_EQ(last.deletes().marks(0).id, "u-17");
}

TEST(Sorter, GivesTheSameOrderWhetherOrNotItSpills) {
  for (const size_t memory : {size_t{1} << 24, size_t{20'000}, size_t{1}}) {
    std::mt19937 random(3);
    std::map<std::string, std::string> model;
    Sorter sorter(memory);
    for (int i = 0; i < 1500; ++i) {
      const std::string key = std::string(random() % 30, 'k') + std::to_string(random());
      sorter.add(key, {model[key] = std::string(i == 700 ? 400'000 : random() % 300, static_cast<char>(i))});
    }
    sorter.finish();
    for (const auto& [key, payload] : model) {
      ASSERT_TRUE(!sorter.done() && sorter.key() == key && sorter.payload() == payload) << memory;
      sorter.advance();
    }
    EXPECT_TRUE(sorter.done());
  }
}

}  // namespace
}  // namespace sluice::diff
