#include "run/deliver.h"

#include <map>
#include <utility>

#include "diff/change_reader.h"
#include "run/progress.h"
#include "run/redact.h"

namespace sluice::run {
namespace {

/// How often rejected changes are sent again within a load, while each round gets more of them in. Each round undoes
/// one link of a chain, such as rows that point at each other; the next run goes on from there.
constexpr int most_retries = 4;

}  // namespace

class Dispatch::Sender {
 public:
  explicit Sender(Shipment shipment)
      : shipment_(std::move(shipment)),
        changes_(shipment_.staged.changes),
        traits_(shipment_.staged.load->destination->traits()),
        place_(shipment_.environment, shipment_.blobs, shipment_.baseline, shipment_.staged) {}

  bool send_ahead() {
    if (!(traits_.table || traits_.immediate) || changes_.delete_numbers().empty()) return false;
    if (!changes_.upsert_numbers().empty()) transact([&] { send_changes(changes_.upsert_numbers()); });
    // Not in `transact`: if this commit seems to fail, only the store knows what has arrived.
    if (!receipt_.store_writes.empty()) {
      Leg leg;
      receipt_.outcomes.accepted.for_each(
          [&](size_t number) { leg.accepted.push_back(static_cast<uint32_t>(number)); });
      shipment_.on_writes_ahead(leg, std::exchange(receipt_.store_writes, {}));
    }
    return true;
  }

  void send_rest(const Bitmap& withheld) {
    transact([&] { traits_.whole ? send_whole() : send_changes(changes_.all() - sent_ - withheld); });
  }

  [[nodiscard]] bool has_failed() const { return !receipt_.error.empty(); }

  Receipt take_receipt() {
    for (auto& [number, reason] : reasons_) receipt_.reasons.push_back(std::move(reason));
    return std::move(receipt_);
  }

 private:
  void transact(const std::function<void()>& sending) {
    try {
      committing_ = false;
      sending();
      committing_ = true;
      sink_->commit();
      committed_ = receipt_.outcomes.accepted | receipt_.outcomes.unknown;
    } catch (const std::exception& error) {
      // Before the commit the destination's words were redacted where the records were at hand.
      receipt_.error = presentable(committing_ ? redact(error.what(), changes_.sensitive) : error.what());
      withdraw();
    }
    sink_.reset();
  }

  [[nodiscard]] diff::ChangeReader reader(diff::Segments segments, const Bitmap& numbers) const {
    return {shipment_.blobs,
            changes_.layout,
            segments,
            numbers,
            traits_.table && !traits_.joins_store ? diff::Order::by_key : diff::Order::stored,
            shipment_.environment.threads};
  }

  void open() {
    request_ = shipment_.request;
    request_.layout = changes_.layout;
    request_.builds_on_records =
        shipment_.staged.baseline.records() > (diff::updating(changes_) | diff::departing(changes_)).count();
    request_.is_wanted = [this](std::span<const Value> key) { return place_.is_wanted(key); };
    request_.join_store = [this](store::Action write) { receipt_.store_writes.push_back(std::move(write)); };
    request_.on_created = [this] { created_ = true; };
    request_.identify = [this](uint32_t line) {
      return fmt::format("{:016x}", names_.empty() ? changes_.nonce : names_.at(line - 1));
    };
    sink_ = shipment_.staged.load->destination->open(request_);
    Overlap overlap = traits_.table ? place_.find_overlap(created_) : Overlap{};
    if (sent_.empty()) shipment_.on_sending(overlap.overwrites);
    receipt_.released = std::move(overlap.released);
    unsettled_ = std::move(overlap.unsettled);
    moves_ = std::move(overlap.moves);
  }

  void send_changes(const Bitmap& numbers) {
    diff::ChangeReader upserts = reader(changes_.segments, numbers & changes_.upsert_numbers());
    diff::ChangeReader deletes = reader(changes_.segments, numbers & changes_.delete_numbers());
    if (traits_.immediate) names_ = diff::name_changes(shipment_.blobs, shipment_.staged.baseline.attempts, changes_);
    open();
    sent_ |= numbers;
    receipt_.released &= numbers;
    unsettled_ &= numbers;

    deletes.skip(receipt_.released);

    // Upserts go first, so that a key that was only respelt keeps its row, and children move before a parent goes.
    Progress progress("loading " + request_.load, numbers.count());
    send(upserts, &Sink::upsert, &progress);
    if (traits_.hears_of_moves) send_moves();
    send(deletes, &Sink::remove, &progress);

    diff::Outcomes& outcomes = receipt_.outcomes;
    size_t accepted = 0;
    for (int round = 0; traits_.table && round < most_retries && accepted < outcomes.accepted.count(); ++round) {
      accepted = outcomes.accepted.count();
      diff::ChangeReader again = reader(changes_.segments, outcomes.rejected & changes_.upsert_numbers());
      send(again, &Sink::upsert, nullptr);
      diff::ChangeReader last = reader(changes_.segments, outcomes.rejected & changes_.delete_numbers());
      send(last, &Sink::remove, nullptr);
    }
    outcomes.accepted |= receipt_.released - unsettled_;
    outcomes.unknown |= unsettled_;
  }

  void send_moves() {
    for (Moves& moves : moves_) {
      std::erase_if(moves.positions, [&](const auto& move) { return !receipt_.released.has(move.first); });
      read_moves(shipment_.blobs, changes_, moves, shipment_.environment.threads, [&](const Changes& updates) {
        if (!sink_->upsert(updates)().empty()) fail("a record that has moved to another load is too long to publish");
      });
    }
  }

  void send(diff::ChangeReader& reader, Delivery (Sink::*prepare)(const Changes&), Progress* progress) {
    const auto visit = [&](const diff::NumberedChanges& batch) -> Finish {
      return [this, progress, &batch,
              delivery = redacting(changes_.layout, batch.changes, [&] { return (*sink_.*prepare)(batch.changes); })] {
        request_.check_lease();
        if (traits_.immediate) begin_leg(batch.numbers);
        diff::Outcomes& outcomes = receipt_.outcomes;
        for (const uint32_t number : batch.numbers) {
          outcomes.accepted.add(number);
          outcomes.rejected.remove(number);
          if (!reasons_.empty()) reasons_.erase(number);
        }
        for (const Verdict& verdict : redacting(changes_.layout, batch.changes, delivery)) note(batch, verdict);
        delivered_ = std::exchange(in_flight_, {});
        if (progress != nullptr) progress->add(batch.numbers.size());
      };
    };
    traits_.immediate ? reader.read_paced(visit) : reader.read(visit);
  }

  void begin_leg(const std::vector<uint32_t>& numbers) {
    const diff::Outcomes& outcomes = receipt_.outcomes;
    Leg leg{.next = numbers};
    for (const uint32_t number : delivered_) {
      if (outcomes.accepted.has(number)) leg.accepted.push_back(number);
      if (const auto id = outcomes.ids.find(number); id != outcomes.ids.end()) leg.ids.insert(*id);
    }
    // With no leg, a crash leaves all in doubt, so a load of one delivery needs none.
    if (numbers.size() < count_) shipment_.on_leg(leg);
    in_flight_ = numbers;
  }

  void note(const diff::NumberedChanges& batch, const Verdict& verdict) {
    diff::Outcomes& outcomes = receipt_.outcomes;
    const uint32_t number = batch.numbers.at(verdict.row);
    if (!verdict.id.empty()) outcomes.ids[number] = verdict.id;
    if (verdict.outcome == Outcome::accepted) return;
    outcomes.accepted.remove(number);
    (verdict.outcome == Outcome::rejected ? outcomes.rejected : outcomes.unknown).add(number);
    if (reasons_.size() == Journal::most_listed) return;
    const Changes& changes = batch.changes;
    reasons_[number] = fmt::format("the {} of {} {}: {}", name_of(changes.ops[verdict.row]),
                                   diff::describe_key(changes_.layout, changes.records(), verdict.row),
                                   verdict.outcome == Outcome::rejected ? "was rejected" : "may not have arrived",
                                   redact(verdict.reason, changes_.layout, changes, verdict.row, verdict.row + 1));
  }

  /// Sends the baseline as it will be with every change accepted.
  void send_whole() {
    const diff::Outcomes all{.accepted = changes_.all()};
    const diff::Baseline next = diff::advance(shipment_.blobs, shipment_.staged.baseline, changes_, all);
    diff::ChangeReader records = reader(next.segments, diff::live_positions(next.segments));
    open();
    Progress progress("loading " + request_.load, next.records());
    records.read([&](const diff::NumberedChanges& batch) -> Finish {
      return [&, delivery = redacting(changes_.layout, batch.changes, [&] { return sink_->upsert(batch.changes); })] {
        request_.check_lease();
        if (!redacting(changes_.layout, batch.changes, delivery).empty())
          fail("a destination that is replaced whole cannot refuse a record");
        progress.add(batch.numbers.size());
      };
    });
    receipt_.outcomes = all;
  }

  /// After a failure, nothing that was sent is known to have arrived, unless the destination took it at once.
  void withdraw() {
    diff::Outcomes& outcomes = receipt_.outcomes;
    Bitmap doubted = traits_.immediate ? receipt_.released & outcomes.accepted : outcomes.accepted - committed_;
    for (const uint32_t number : in_flight_) doubted.add(number);
    outcomes.accepted -= doubted;
    outcomes.unknown |= doubted;
    if (traits_.joins_store || (traits_.atomic && !committing_)) outcomes.unknown &= committed_;
    receipt_.released = {};
  }

  const Shipment shipment_;
  const diff::ChangeSet& changes_;
  const size_t count_ = changes_.all().count();
  const connectors::Traits traits_;
  SharedPlace place_;
  connectors::LoadRequest request_;
  std::unique_ptr<Sink> sink_;
  bool created_ = false;
  Bitmap unsettled_;
  std::vector<Moves> moves_;
  Bitmap sent_;
  /// What an earlier transaction has left accepted or in doubt.
  Bitmap committed_;
  /// These three are for an `immediate` destination: each change's name, and the numbers in two deliveries.
  std::vector<uint64_t> names_;
  std::vector<uint32_t> delivered_;
  std::vector<uint32_t> in_flight_;
  bool committing_ = false;
  Receipt receipt_;
  std::map<uint32_t, std::string> reasons_;
};

Dispatch::Dispatch(Shipment shipment) : sender_(std::make_unique<Sender>(std::move(shipment))) {}
Dispatch::~Dispatch() = default;

bool Dispatch::send_ahead() { return sender_->send_ahead(); }
bool Dispatch::has_failed() const { return sender_->has_failed(); }

Receipt Dispatch::finish(const Bitmap& withheld) {
  if (!has_failed()) sender_->send_rest(withheld);
  return sender_->take_receipt();
}

Receipt Dispatch::stop() { return sender_->take_receipt(); }

}  // namespace sluice::run
