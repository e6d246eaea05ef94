#include "worker/outbox.h"

#include <gtest/gtest.h>

namespace sluice::worker {
namespace {

class OutboxSearch : public ::testing::Test {
 protected:
  void add(int count) {
    zone::Packet packet;
    for (; count > 0; --count) {
      packet.through.events = ++newest;
      packet.messages.push_back({.id = newest, .position = packet.through});
    }
    outbox.add(std::move(packet));
  }

  /// Sends until there is nothing to try, to a subscriber that takes only ids from `first_good`. Returns how often.
  int search(zone::MessageId first_good) {
    int requests = 0;
    for (auto packet = outbox.next(); !packet.empty(); packet = outbox.next(), ++requests) {
      if (packet.front().id < first_good) {
        outbox.doubt(packet.size(), "refused");
      } else {
        set_aside += outbox.accept(packet.size()).set_aside.size();
      }
    }
    if (outbox.spend_trust()) set_aside += outbox.settle().set_aside.size();
    outbox.start_over();
    return requests;
  }

  Outbox outbox{{}, 1, false};
  zone::MessageId newest = 0;
  size_t set_aside = 0;
};

TEST_F(OutboxSearch, LongSearchThatFindsNoGoodMessageIsNotRepeated) {
  add(500);
  EXPECT_EQ(search(1000), 100);
  EXPECT_EQ(search(1000), 3);
  search(0);
  EXPECT_EQ(outbox.size(), 0);
  EXPECT_EQ(set_aside, 0);
}

TEST_F(OutboxSearch, OnlyThreeGoWithoutProofUntilOneIsAccepted) {
  for (int count = 0; count < 10; ++count) {
    add(1);
    search(11);
  }
  EXPECT_EQ(set_aside, 3);
  add(1);
  search(11);
  EXPECT_EQ(set_aside, 10);
  EXPECT_EQ(outbox.size(), 0);
}

}  // namespace
}  // namespace sluice::worker
