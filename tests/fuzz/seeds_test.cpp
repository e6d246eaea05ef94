#include <gtest/gtest.h>

#include <random>

#include "fuzz/target.h"

namespace sluice::fuzz {
namespace {

/// With a few of its bytes replaced by others from itself.
std::string spliced(std::string seed, std::mt19937& random) {
  const std::string piece = seed.substr(random() % seed.size(), random() % 4);
  const size_t at = random() % seed.size();
  return seed.replace(at, random() % 4, piece);
}

TEST(FuzzTargets, AcceptTheirSeedsAndSurviveChangesToThem) {
  ASSERT_FALSE(targets().empty());
  for (const auto& [name, target] : targets()) {
    std::mt19937 random;
    for (const std::string& seed : target.seeds) {
      EXPECT_NO_THROW(target.read(seed)) << name << ": " << printable(seed);
      for (int count = 0; count < 20; ++count) {
        const std::string input = spliced(seed, random);
        EXPECT_NO_THROW(target.try_input(input)) << name << ": " << printable(input);
      }
    }
  }
}

TEST(FuzzTargets, RefuseWhatOnceBrokeThem) {
  EXPECT_THROW(targets().at("message_pack").read(std::string(4, '\0')), Error);
}

}  // namespace
}  // namespace sluice::fuzz
