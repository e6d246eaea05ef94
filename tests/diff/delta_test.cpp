#include <map>
#include <random>

#include "diff_fixture.h"

namespace sluice::diff {
namespace {

using enum Mark;

DiffOptions delta(OnDuplicate policy = OnDuplicate::last) {
  return {.on_duplicate = policy, .coverage = Coverage::delta};
}

TEST_F(Diff, DeltaDeletesOnlyWhatItNames) {
  sync({{"1", "a"}, {"2", "b"}, {"3", "c"}});
  EXPECT_EQ(sync({{"2", ""}, {"9", ""}, {"3", ""}, {"", ""}}, delta(), {deleted, deleted, withdrawn, withdrawn}),
            (Lines{"delete 2,b>", "delete 3,c>"}));
  EXPECT_EQ(baseline.records(), 1);
  EXPECT_FAILS(compare({{"", ""}}, delta(), {deleted}), "A delete needs its key");
}

TEST_F(Diff, DeleteOfAnUnknownKeyIsADuplicateLikeAnyOther) {
  const test::Table twice{{"7", "a"}, {"7", "b"}};
  EXPECT_FAILS(compare(twice, delta(OnDuplicate::fail), {none, deleted}), "id \"7\" also appears on line 1");
  EXPECT_FAILS(compare(twice, delta(OnDuplicate::fail), {deleted, deleted}), "also appears on line 1");
  EXPECT_EQ(sync(twice, delta(), {none, deleted}), Lines{});
  EXPECT_EQ(sync(twice, delta(OnDuplicate::first), {deleted, none}), Lines{});
  EXPECT_EQ(sync(twice, delta(), {deleted, none}), Lines{"insert >7,b"});
}

TEST_F(Diff, SparedRecordStaysAsItIsAndInDoubt) {
  sync({{"1", "a"}, {"2", "b"}});
  EXPECT_EQ(sync({{"1", "bad"}, {"1", "bad"}, {"2", "bad"}, {"2", "b"}, {"3", "bad"}}, {.resend = true},
                 {spared, spared, spared, none, spared}),
            Lines{"update 2,b>2,b"});
  EXPECT_EQ(sync({{"1", "a"}, {"2", "b"}}), Lines{"update 1,a>1,a"});
}

TEST_F(Diff, SparedRecordWithNoKeyWithholdsEveryDelete) {
  sync({{"1", "a"}, {"2", "b"}, {"3", "c"}});
  EXPECT_EQ(sync({{"1", "x"}, {"", "b"}}, {}, {none, spared}), Lines{"update 1,a>1,x"});
  EXPECT_EQ(withheld, 2);
}

TEST_F(Diff, RecordsThatShareALineAreChosenInOrder) {
  source_lines = {1, 1, 1, 3'000'000'000};
  const test::Table rows{{"7", "a"}, {"8", "b"}, {"7", "c"}, {"8", "d"}};
  EXPECT_FAILS(compare(rows, {.repeats_lines = true}), "id \"7\" comes of this record more than once");
  EXPECT_EQ(sync(rows, {.on_duplicate = OnDuplicate::last, .repeats_lines = true}),
            (Lines{"insert >7,c", "insert >8,d"}));
  EXPECT_EQ(sync(rows, {.on_duplicate = OnDuplicate::first, .repeats_lines = true}),
            (Lines{"update 7,c>7,a", "update 8,d>8,b"}));
}

TEST_F(Diff, RoutesThatMeetAgainGiveEachRecordOnce) {
  for (const OnDuplicate policy : {OnDuplicate::fail, OnDuplicate::first, OnDuplicate::last}) {
    source_lines = {};
    sync({{"1", "a"}, {"2", "a"}, {"3", "a"}, {"4", "a"}, {"5", "a"}});
    test::Table rows;
    for (uint32_t copy = 2; copy < 12; ++copy) {
      rows.push_back({std::to_string(copy / 2), "b"});
      source_lines.push_back(copy / 2);
    }
    DiffOptions options = delta(policy);
    options.repeats_lines = true;
    Lines changes = sync(rows, options,
                         {none, withdrawn, withdrawn, none, withdrawn, withdrawn, deleted, deleted, spared, withdrawn});
    std::ranges::sort(changes);
    EXPECT_EQ(changes, (Lines{"delete 3,a>", "delete 4,a>", "update 1,a>1,b", "update 2,a>2,b"}));
  }
}

TEST_F(Diff, OwedChangesAreSentUnjudgedWithNewColumnsUnlessOvertaken) {
  sync({{"1", "a"}, {"2", "a"}, {"3", "a"}});
  settle(
      compare({{"1", "b"}, {"2", "b"}, {"3", ""}, {"4", "b"}, {"5", "b"}}, delta(), {none, none, deleted, none, none}),
      {});
  layout.schema = test::text_schema({"id", "name", "age"});
  const ChangeSet next = compare({{"2", "c", "9"}, {"5", "", ""}}, delta(), {none, deleted});
  EXPECT_EQ(read(next.segments, next.all()),
            (Lines{"insert >4,b,~", "update 1,a,~>1,b,~", "update 2,a,~>2,c,9", "delete 3,a,~>"}));
  EXPECT_EQ(next.count(next.fresh), (ChangeCounts{0, 1, 0}));
}

TEST_F(Diff, ResyncOfADeltaSendsTheBaselineButNotWhatHasLeft) {
  DiffOptions options = delta();
  options.ignore_deletes = true;
  sync({{"1", "a"}, {"2", "b"}});
  sync({{"2", ""}}, options, {deleted});
  EXPECT_EQ(sync({}, options), Lines{});
  options.resend = true;
  EXPECT_EQ(sync({}, options), Lines{"update 1,a>1,a"});
}

TEST_F(Diff, ResyncOfADeltaBlanksNoNewColumnHoweverOftenItIsFolded) {
  sync({{"1", "a"}, {"2", "b"}});
  layout.schema = test::text_schema({"id", "name", "age"});
  for (int age = 0; age < 30; ++age) sync({{"2", "b", std::to_string(age)}}, delta());
  DiffOptions options = delta();
  options.resend = true;
  EXPECT_FAILS(compare({}, options), "would write NULL into \"age\"");
  EXPECT_EQ(sync({{"1", "a", "7"}}, options), (Lines{"update 1,a,~>1,a,7", "update 2,b,29>2,b,29"}));
}

TEST_F(Diff, OnlyTheVerySameChangeInDoubtKeepsItsName) {
  uint64_t nonce = 0;
  const auto send = [&](const std::string& first, const std::string& second, const Outcomes& outcomes) {
    ChangeSet changes = compare({{"1", first}, {"2", second}});
    changes.nonce = ++nonce;
    const std::vector<uint64_t> names = name_changes(blobs, baseline.attempts, changes);
    settle(changes, outcomes);
    return names;
  };
  const auto lost = send("a", "a", {.unknown = Bitmap::range(0, 2)});
  EXPECT_NE(lost[0], lost[1]);
  EXPECT_EQ(send("a", "a", {}), lost);
  const auto changed = send("a", "b", {.unknown = Bitmap::range(0, 2)});
  EXPECT_EQ(changed[0], lost[0]);
  EXPECT_NE(send("a", "a", {.accepted = Bitmap::range(0, 2)})[1], lost[1]);
}

TEST_F(Diff, IdThatComesBackForAnUpdateInDoubtIsKept) {
  settle(compare({{"1", "a"}}), {.unknown = Bitmap::range(0, 1)});
  settle(compare({{"1", "a"}}), {.unknown = Bitmap::range(0, 1), .ids = {{0, "u-17"}}});
  sync({{"1", "a"}}, {.resend = true});
  EXPECT_EQ(compare({}).deletes().marks(0).id, "u-17");
}

TEST_F(Diff, KeptIndexFindsTheSameChangesThroughFoldsAndARestore) {
  std::mt19937 random(5);
  Baseline backup;
  for (int day = 0; day < 60; ++day) {
    test::Table rows;
    std::vector<Mark> marks;
    for (size_t left = day == 0 ? 500 : random() % 8; left > 0; --left) {
      rows.push_back({std::to_string(random() % 300), std::to_string(random() % 3)});
      marks.push_back(random() % 4 == 0 ? deleted : none);
    }
    if (day == 2) backup = baseline;
    if (day == 8) baseline = backup;
    const ChangeSet plain = compare(rows, delta(), marks);
    DiffOptions keeping = delta();
    keeping.keep_index_as = "load";
    ASSERT_EQ(sync(rows, keeping, marks), read(plain.segments, plain.all())) << day;
  }
}

}  // namespace
}  // namespace sluice::diff
