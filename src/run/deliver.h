#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "run/leg.h"
#include "run/shared_place.h"

namespace sluice::run {

/// One load, ready to go to its destination.
struct Shipment {
  const Environment& environment;
  const store::Blobs& blobs;
  const StagedLoad& staged;
  const store::BaselineRecord& baseline;
  /// Without what follows from the change set, which is filled in.
  connectors::LoadRequest request;
  /// Called once the sink is open, before the first record goes. It must record that changes may arrive from now on.
  std::function<void(std::span<const Overwrite>)> on_sending;
  /// Called before a delivery to an `immediate` destination. It must store the leg.
  std::function<void(const Leg&)> on_leg = [](const Leg&) {};
  /// Called with what `send_ahead` has left to the store. It must commit that and the leg together.
  std::function<void(const Leg&, std::span<const store::Action>)> on_writes_ahead;
};

struct Receipt {
  /// A released delete is accepted, and so leaves the baseline, or is unknown while it is `Overlap::unsettled`.
  diff::Outcomes outcomes;
  Bitmap released;
  /// Why records were not accepted, for the first `Journal::most_listed` of them, with sensitive values hidden.
  std::vector<std::string> reasons;
  /// Empty unless the load as a whole failed.
  std::string error;
  /// What a destination that is the store has left to the transaction that moves the baseline.
  std::vector<store::Action> store_writes;
};

/// Sends a change set. A failure is not thrown but reported, with what it leaves in doubt.
class Dispatch {
 public:
  explicit Dispatch(Shipment shipment);
  ~Dispatch();

  /// Commits the inserts and updates by themselves, so that other loads can come between them and the deletes. Returns
  /// false, doing nothing, if there are no deletes or the destination takes its changes only together.
  bool send_ahead();
  [[nodiscard]] bool has_failed() const;

  /// Sends all that is left, but for some deletes, which stay cleared for the next run.
  Receipt finish(const Bitmap& withheld = {});
  /// Sends no more. What was not sent stays cleared for the next run.
  Receipt stop();

 private:
  class Sender;
  std::unique_ptr<Sender> sender_;
};

}  // namespace sluice::run
