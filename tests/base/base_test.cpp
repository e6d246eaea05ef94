#include <algorithm>
#include <atomic>
#include <random>
#include <set>
#include <thread>

#include "base/bitmap.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/secret.h"
#include "base/text.h"
#include "support/expect.h"

namespace sluice {
namespace {

std::set<size_t> members(const Bitmap& bitmap) {
  std::set<size_t> all;
  bitmap.for_each([&](size_t number) { all.insert(number); });
  return all;
}

TEST(Bitmap, SlicesAsASetWould) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Bitmap bitmap;
    for (size_t left = random() % 100; left > 0; --left) bitmap.add(random() % 300);
    const size_t first = random() % 330;
    const size_t end = first + random() % 200;
    std::set<size_t> expected;
    for (const size_t number : members(bitmap)) {
      if (number >= first && number < end) expected.insert(number - first);
    }
    ASSERT_EQ(members(bitmap.slice(first, end)), expected);
    ASSERT_EQ((bitmap & Bitmap::range(first, end)).count(), expected.size());
    ASSERT_EQ((bitmap - Bitmap::range(first, end)).count(), bitmap.count() - expected.size());
  }
}

TEST(RunOrdered, FinishesInTheOrderTaken) {
  std::vector<size_t> finished;
  run_ordered(4, 500, [&](size_t index) -> Finish {
    if (index % 50 == 0) std::this_thread::sleep_for(Milliseconds(2));
    return [&finished, index] { finished.push_back(index); };
  });
  ASSERT_EQ(finished.size(), 500);
  EXPECT_TRUE(std::ranges::is_sorted(finished));
}

TEST(RunOrdered, ReportsTheEarliestErrorAndStops) {
  std::atomic<size_t> started = 0;
  const auto work = [&](size_t index) -> Finish {
    ++started;
    if (index == 5) std::this_thread::sleep_for(Milliseconds(20));
    if (index >= 5) fail("piece {}.", index);
    return {};
  };
  EXPECT_FAILS(run_ordered(3, 10'000, work), "piece 5.");
  EXPECT_LT(started, 100);
}

TEST(Text, NamesMatchWhateverTheirCaseSpacesOrAccentForm) {
  EXPECT_EQ(fold_name(" SIS Id\t"), "sis id");
  EXPECT_EQ(fold_name("PRE\u0301NOM"), fold_name("pr\u00e9nom"));
  EXPECT_NE(fold_name("prenom"), fold_name("pr\u00e9nom"));
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> known{"max_deletes", "enabled"};
  EXPECT_CONTAINS(suggest("max_delete", known), "max_deletes");
  EXPECT_EQ(suggest("colour", known), "");
}

TEST(Text, PrintableTextCannotSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a\\x1B[2J\\nb");
  EXPECT_EQ(printable("Zo\u00eb", 3), "Zo…");
  EXPECT_EQ(printable(std::string{'a', '\xE2', '\x80', '\xAE', 'b'}), "a\\u202Eb");
}

TEST(Secret, IsScrubbedFromOtherSystemsText) {
  const Secret long_one("correct-horse");
  const Secret short_one("ro");
  EXPECT_EQ(scrub("wrong password xcorrect-horsex or 'ro'"), "wrong password x[hidden]x or '[hidden]'");
}

TEST(Secret, IsScrubbedWhereItsBytesAreEscaped) {
  const Secret secret("/key+1 &\"é=");
  for (const char* form : {R"(\/key\u002B1 &\"é=)", "%2Fkey%2b1+%26%22%C3%A9%3D", "&#x2F;key&#43;1 &amp;&quot;é="})
    EXPECT_EQ(scrub(std::string("100% (") + form + ")"), "100% ([hidden])") << form;
}

TEST(Clock, TakesOnlyTheNamesOfZones) {
  EXPECT_TRUE(is_time_zone("America/Chicago"));
  for (const char* name : {"", "Chicago", "localtime", "/etc/localtime", "../zoneinfo/UTC"})
    EXPECT_FALSE(is_time_zone(name)) << name;
}

}  // namespace
}  // namespace sluice
