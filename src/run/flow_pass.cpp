#include <algorithm>
#include <array>

#include "run/flow.h"

/// One pass: what becomes of each batch.
namespace sluice::run {
namespace {

uint64_t count_unmarked(const Batch& batch) {
  return batch.marks.empty() ? batch.rows() : std::ranges::count(batch.marks, Mark::none);
}

/// An effect that has nothing to prepare.
std::function<Finish()> only(Finish finish) {
  return [finish = std::move(finish)] { return finish; };
}

template <class Yield>
std::function<Finish()> tallying(Yield& yield, const Batch& input, const Batch& output) {
  return only([&yield, given = count_unmarked(input), kept = count_unmarked(output)] {
    yield.given += given;
    yield.kept += kept;
  });
}

Batch with_key_needed(const Batch& batch) {
  Selection rows;
  for (uint32_t row = 0; row < batch.rows(); ++row) {
    if (!batch.is_marked(row) || batch.marks[row] == Mark::deleted) rows.push_back(row);
  }
  return batch.select(rows);
}

}  // namespace

/// Nothing about the graph changes during a pass, so its threads need no lock.
void Flow::prepare_pass() {
  for (size_t index = 0; index < nodes_.size(); ++index) {
    NodeState& state = nodes_[index];
    for (size_t input = 0; wiring_.is_needed(index) && input < state.spools.size(); ++input) {
      const Schema* schema = wiring_.schema(job_.nodes[index].inputs[input]);
      const bool is_ready = wiring_.step(index) != nullptr && (state.has_gathered || is_gathered(index, input));
      if (!is_ready && schema != nullptr && !state.spools[input]) state.spools[input].emplace(*schema);
    }
  }
  for (size_t index = 0; index < loads_.size(); ++index) {
    const job::Outlet* outlet = wiring_.outlet(index);
    if (outlet == nullptr || loads_[index].receive) continue;
    loads_[index].receive = connect_(index, outlet->layout);
    if (setup_.on_unfit && !outlet->layout.key.empty()) loads_[index].key_check.emplace(outlet->layout);
  }
}

void Flow::pass(const Entry& entry, const std::function<Piece()>& next,
                const std::function<void(const Batch&)>& tally) {
  prepare_pass();
  run_ordered(setup_.context.threads, [&]() -> Work {
    Piece piece = next();
    setup_.check();
    if (!piece) return {};
    return [&, piece = std::move(piece)](unsigned thread) -> Finish {
      const Batch batch = piece();
      if (batch.rows() == 0) return {};
      if (entry.node == 0) setup_.on_decoded(batch);
      Finish finish = process(entry, entry.node == 0 ? batch.project(intake_.sources) : batch, thread);
      if (!tally) return finish;
      // Only its lines, so that the values are freed now.
      Batch outline(batch.rows());
      outline.lines = batch.lines;
      return [&tally, outline = std::move(outline), finish = std::move(finish)] {
        tally(outline);
        finish();
      };
    };
  });
}

Finish Flow::process(const Entry& entry, Batch batch, unsigned thread) {
  std::vector<Finish> finishes;
  std::optional<Effects> effects;
  while (!effects) {
    try {
      effects = carry(entry, batch, thread);
    } catch (const RecordError& error) {
      if (!setup_.on_unfit || error.line() > last_own_line || std::ranges::count(batch.lines, error.line()) == 0) throw;
      batch = keep_lines(batch, [&](uint32_t line) { return line != error.line(); });
      finishes.emplace_back([this, error] { setup_.on_unfit(error); });
    }
  }
  for (const auto& effect : *effects) finishes.push_back(effect());
  return [finishes = std::move(finishes)] {
    for (const Finish& finish : finishes) {
      if (finish) finish();
    }
  };
}

Flow::Effects Flow::carry(const Entry& entry, const Batch& batch, unsigned thread) {
  Effects effects;
  // By node and output. None where this pass does not reach.
  std::vector<std::vector<Batch>> outputs(nodes_.size());
  const auto at = [&](job::Port port) -> const Batch* {
    const std::vector<Batch>& all = outputs[port.node];
    return all.empty() || all[port.output].rows() == 0 ? nullptr : &all[port.output];
  };
  outputs[entry.node] = entry.input ? enter(entry.node, *entry.input, batch, thread, effects) : std::vector{batch};
  for (size_t index = entry.node + 1; index < nodes_.size(); ++index) {
    const std::vector<job::Port>& inputs = job_.nodes[index].inputs;
    for (size_t input = 0; wiring_.is_needed(index) && input < inputs.size(); ++input) {
      const Batch* given = at(inputs[input]);
      std::vector<Batch> made = given == nullptr ? std::vector<Batch>{} : enter(index, input, *given, thread, effects);
      if (outputs[index].empty()) std::swap(outputs[index], made);
      for (size_t output = 0; output < made.size(); ++output)
        outputs[index][output] = Batch::joined(std::array{outputs[index][output], made[output]});
    }
  }
  for (size_t load = 0; load < loads_.size(); ++load) {
    if (const Batch* given = at(setup_.loads[load]->input)) leave(load, *given, thread, effects);
  }
  return effects;
}

std::vector<Batch> Flow::enter(size_t node, size_t input, const Batch& batch, unsigned thread, Effects& effects) {
  const job::Node& own = job_.nodes[node];
  NodeState& state = nodes_[node];
  if (own.is_extract())
    return within(node == 0 ? "" : own.label, [&] { return wiring_.step(node)->apply(0, batch, thread); }).batches;
  if (std::optional<diff::Spool>& spool = state.spools[input]) {
    effects.emplace_back([&waiting = *spool, batch] { return waiting.add(batch); });
    return {};
  }
  Step* step = wiring_.step(node);
  const auto labelled = [&own](Finish finish) -> Finish {
    if (!finish) return {};
    return [&own, finish = std::move(finish)] { within(own.label, std::cref(finish)); };
  };
  if (is_gathered(node, input)) {
    effects.emplace_back([&own, labelled, step, input, thread, batch] {
      return labelled(within(own.label, [&] { return step->gather(input, batch, thread); }));
    });
    return {};
  }
  Applied applied = within(own.label, [&] { return step->apply(input, batch, thread); });
  if (applied.finish) effects.push_back(only(labelled(std::move(applied.finish))));
  for (size_t output = 0; own.step.filters && output < applied.batches.size(); ++output) {
    effects.push_back(tallying(state.yields[output], batch, applied.batches[output]));
  }
  return std::move(applied.batches);
}

void Flow::leave(size_t load, const Batch& batch, unsigned thread, Effects& effects) {
  LoadState& state = loads_[load];
  const job::Load& own = *setup_.loads[load];
  Batch share;
  try {
    share = std::move(wiring_.outlet(load)->step->apply(0, batch, thread).batches.front());
  } catch (Error& error) {
    error.place_in("the `where` of " + own.label());
    throw;
  }
  if (state.key_check) static_cast<void>(state.key_check->hash(with_key_needed(share)));
  if (!own.where.empty()) effects.push_back(tallying(state.yield, batch, share));
  if (share.rows() != 0) effects.emplace_back([&state, share = std::move(share)] { return state.receive(share); });
}

}  // namespace sluice::run
