#include "run/parcel.h"

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "run/redact.h"

namespace sluice::run {
namespace {

/// A delivery's name starts with its lease's token, so that others can tell whether it may still be on its way.
std::string delivery_prefix(int64_t token) { return fmt::format("{:016x}-", token); }

template <class Call>
auto hiding(std::span<const std::string> sensitive, Call call) {
  try {
    return call();
  } catch (const Error& error) {
    throw Error(redact(error.what(), sensitive));
  }
}

}  // namespace

std::string new_delivery(Turn& turn) {
  return delivery_prefix(turn.lease().token()) + fmt::format("{:016x}", random_id());
}

Parcel::Parcel(Turn& turn, const store::RunRecord& run, const job::Job& job, const job::Load& load,
               const Layout& layout, std::function<std::string(uint32_t line)> identify)
    : request_(turn.request(run, job, load)), acts_(load.destination->traits().acts) {
  for (const Column& column : layout.schema) {
    if (column.sensitive) sensitive_.push_back(column.name);
  }
  request_.layout = layout;
  request_.delivery = new_delivery(turn);
  if (identify) request_.identify = std::move(identify);
  request_.join_store = [this](store::Action write) { store_writes_.push_back(std::move(write)); };
  request_.count_updated = [this](uint64_t count) { updated_ += count; };
  request_.count_deleted = [this](uint64_t count) { deleted_ += count; };
  turn.check();
  sink_ = load.destination->open(request_);
}

Finish Parcel::add(const Batch& records) {
  if (records.rows() == 0) return [] {};
  const auto changes =
      std::make_shared<const Changes>(Changes{.ops = std::vector(records.rows(), Op::insert), .after = records});
  const Layout& layout = request_.layout;
  return [this, &layout, changes, delivery = redacting(layout, *changes, [&] { return sink_->upsert(*changes); })] {
    request_.check_lease();
    for (const Verdict& verdict : redacting(layout, *changes, delivery)) {
      if (verdict.outcome == Outcome::accepted) continue;
      refusals_.push_back({changes->after.lines.at(verdict.row),
                           redact(verdict.reason, layout, *changes, verdict.row, verdict.row + 1)});
    }
    // However many pieces it comes in, undecoded content is one thing.
    sent_ = layout.schema.is_bytes() ? 1 : sent_ + changes->size();
  };
}

std::string Parcel::seal() {
  return hiding(sensitive_, [&] { return sink_->seal(); });
}

void Parcel::commit() {
  hiding(sensitive_, [&] { sink_->commit(); });
  sink_.reset();
}

void Parcel::count_into(store::LoadRecord& record) {
  // Undecoded content is sent whole, by `commit`.
  if (sink_ && request_.layout.schema.is_bytes()) return;
  const uint64_t before = std::exchange(counted_, std::max(counted_, accepted()));
  if (!acts_) record.inserted += counted_ - before;
  record.updated += updated_.exchange(0);
  record.deleted += deleted_.exchange(0);
}

void sweep_loads(Turn& turn, const store::RunRecord& run, const job::Job& job,
                 const std::function<bool(sql::Connection&, const std::string& delivery)>& has_ticket) {
  const auto is_abandoned = [&](const std::string& delivery) {
    bool abandoned = false;
    turn.write([&](const store::Fenced& transaction) {
      // A lease that has run out may still be renewed, so only one that is gone counts.
      const auto made_it = [&](const store::LeaseHolder& lease) {
        return delivery.starts_with(delivery_prefix(lease.token));
      };
      abandoned = std::ranges::none_of(store::list_leases(transaction.connection()), made_it) &&
                  !has_ticket(transaction.connection(), delivery);
    });
    return abandoned;
  };
  for (const job::Load* load : job.enabled_loads()) {
    try {
      load->destination->sweep(turn.request(run, job, *load), is_abandoned);
    } catch (const Error& error) {
      // The load itself will say what is wrong with its destination.
      turn.journal().debug(fmt::format("cannot tidy up after load \"{}\": {}", load->name, error.what()), load->agent);
    }
  }
}

}  // namespace sluice::run
