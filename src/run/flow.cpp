#include "run/flow.h"

#include <algorithm>
#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "run/name_agent.h"

/// Which passes are made, and in what order. flow_pass.cpp makes each.
namespace sluice::run {
namespace {

/// A source with no records may be unable to name its columns. It is taken to have each that the job then asks for,
/// such as those of a union's other inputs.
std::map<size_t, Schema> presume_columns(const Flow::Setup& setup, const std::map<size_t, Schema>& sources) {
  std::map<size_t, Schema> presumed;
  for (const auto& [node, columns] : sources) {
    if (columns.empty()) presumed[node] = Schema::untyped(setup.job.nodes[node].named_columns);
  }
  for (bool has_grown = !presumed.empty(); std::exchange(has_grown, false);) {
    job::Wiring trial(setup.job, setup.loads, setup.with_leaves, setup.context);
    for (const auto& [node, columns] : sources) trial.give(node, columns.empty() ? presumed[node] : columns);
    for (const job::Wiring::Fault& fault : trial.faults()) {
      for (auto& [node, columns] : presumed) has_grown |= job::presume_unknown_columns(fault, columns);
    }
  }
  return presumed;
}

}  // namespace

Flow::Flow(Setup setup, Source& source, Intake intake)
    : setup_(std::move(setup)),
      job_(setup_.job),
      source_(source),
      intake_(std::move(intake)),
      wiring_(job_, setup_.loads, setup_.with_leaves, setup_.context),
      loads_(setup_.loads.size()) {
  for (const job::Node& node : job_.nodes) {
    NodeState& state = nodes_.emplace_back();
    state.spools.resize(node.inputs.size());
    state.yields.resize(node.step.outputs.size());
  }
}

void Flow::run(const Connect& connect) {
  connect_ = connect;
  std::map<size_t, Schema> sources{{0, intake_.schema}};
  if (!intake_.schema.empty()) give(0, intake_.schema);
  // An extract that flows on with the job's own is opened before any record moves, and read after it. A table is
  // read as soon as it is open.
  std::vector<bool> flows_on(job_.nodes.size());
  for (size_t index = job_.nodes.size(); index-- > 0;) {
    const job::Node& node = job_.nodes[index];
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (!node.is_table(input) && (node.is_on_main_line || flows_on[index])) flows_on[node.inputs[input].node] = true;
    }
  }
  std::vector<Other*> later;
  for (size_t index = 1; index < job_.nodes.size() && job_.nodes[index].is_extract(); ++index) {
    if (!wiring_.is_needed(index)) continue;
    open(index);
    const Schema& columns = sources[index] = others_.back().source->schema();
    if (!columns.empty()) give(index, columns);
    flows_on[index] || columns.empty() ? later.push_back(&others_.back()) : read_other(others_.back(), {index, 0});
  }
  for (const auto& [node, columns] : presume_columns(setup_, sources)) give(node, columns);
  advance();

  if (wiring_.is_needed(0)) {
    pass(
        {0, 0}, [&] { return extracting(job_, 0, [&] { return source_.next(); }); },
        [&](const Batch& batch) { setup_.on_extracted(batch.rows()); });
  }
  nodes_[0].has_ended = true;
  for (Other* other : later) read_other(*other, {other->node, 0});
  advance();
}

void Flow::give(size_t node, const Schema& columns) {
  wiring_.give(node, columns);
  if (wiring_.faults().empty()) {
    const auto is_blank = [](const Other& other) { return other.source->schema().empty(); };
    if (!intake_.schema.empty() && std::ranges::none_of(others_, is_blank)) wiring_.check_sensitive();
    return;
  }
  const job::Wiring::Fault& fault = wiring_.faults().front();
  const std::string message = fmt::format("{} at {}: {}", fault.label, fault.location.text(), fault.message);
  if (names_column(job_.nodes[0].named_columns, fault.unknown_column()) && !intake_.schema.find(fault.unknown_column()))
    throw UnknownColumn(fault.unknown_column(), message);
  // A task with a member that clashes with a table's column must not hold back its queue, as a table's fault does.
  const auto is_main = [&](size_t index) { return job_.nodes[index].is_on_main_line; };
  if (is_main(node) || (fault.unknown_columns.empty() && std::ranges::any_of(fault.nodes, is_main)))
    throw Error(message);
  throw TableError(message);
}

void Flow::blaming_tables(bool is_table, const std::function<void()>& action) {
  if (!is_table) return action();
  const auto start = std::chrono::steady_clock::now();
  const auto earlier = table_time_;
  try {
    action();
  } catch (const RecordError& error) {
    fail<TableError>("{}: {}", locate(error.line()), error.what());
  } catch (const Error& error) {
    throw TableError(error.what());
  }
  table_time_ = earlier + (std::chrono::steady_clock::now() - start);
}

void Flow::open(size_t node) {
  blaming_tables(true,
                 [&] { others_.push_back({node, within(job_.nodes[node].label, [&] { return setup_.open(node); })}); });
}

void Flow::read_other(Other& other, const Entry& entry) {
  const job::Node& node = job_.nodes[other.node];
  const uint32_t base = other.base = node.is_extract() || node.step.has_own_lines ? next_base_ : 0;
  const auto next = [&]() -> Piece {
    Piece piece =
        within(node.label, [&] { return extracting(job_, other.node, [&] { return other.source->next(); }); });
    if (!piece) return {};
    return [&node, base, piece = std::move(piece)] {
      try {
        Batch batch = within(node.label, std::cref(piece));
        for (uint32_t& line : batch.lines) line += base;
        return batch;
      } catch (const RecordError& error) {
        throw RecordError(error.line() + base, error.what());
      }
    };
  };
  const auto tally = [&](const Batch& batch) {
    if (base != 0) next_base_ = std::max(next_base_, batch.lines.back());
    if (next_base_ - last_own_line > limits::rows)
      fail("the job's further extracts and steps have more than the limit of {}", counted(limits::rows, "line"));
  };
  blaming_tables(!node.is_on_main_line, [&] { pass(entry, next, tally); });
  if (node.is_extract()) nodes_[other.node].has_ended = true;
}

bool Flow::is_gathered(size_t node, size_t input) const {
  return job_.nodes[node].step.gathers || job_.nodes[node].is_table(input);
}

/// Records only ever move to later nodes, so one sweep does all that can be done.
void Flow::advance() {
  for (size_t index = 0; index < job_.nodes.size(); ++index) {
    const job::Node& node = job_.nodes[index];
    NodeState& state = nodes_[index];
    if (node.is_extract() || state.has_ended || wiring_.step(index) == nullptr) continue;
    const auto have_ended = [&](bool gathered) {
      for (size_t input = 0; input < node.inputs.size(); ++input) {
        if (is_gathered(index, input) == gathered && !nodes_[node.inputs[input].node].has_ended) return false;
      }
      return true;
    };
    replay(index, true);
    if (!state.has_gathered && have_ended(true)) end_gathering(index);
    if (!state.has_gathered) continue;
    replay(index, false);
    if (!have_ended(false)) continue;
    blaming_tables(!node.is_on_main_line, [&] { within(node.label, [&] { wiring_.step(index)->end(); }); });
    state.has_ended = true;
  }
}

void Flow::end_gathering(size_t node) {
  const job::Node& own = job_.nodes[node];
  std::unique_ptr<Source> source;
  blaming_tables(!own.is_on_main_line || !own.step.gathers,
                 [&] { source = within(own.label, [&] { return wiring_.step(node)->end_gathering(); }); });
  nodes_[node].has_gathered = true;
  if (!source) return;
  Other& other = others_.emplace_back(Other{node, std::move(source)});
  const Schema& columns = other.source->schema();
  if (wiring_.schema({node}) == nullptr) give(node, columns.empty() ? Schema::untyped(own.named_columns) : columns);
  read_other(other, {.node = node});
}

void Flow::replay(size_t node, bool gathered) {
  for (size_t input = 0; input < nodes_[node].spools.size(); ++input) {
    if (is_gathered(node, input) != gathered || !nodes_[node].spools[input]) continue;
    const diff::Spool spool = std::move(nodes_[node].spools[input]).value();
    nodes_[node].spools[input].reset();
    size_t taken = 0;
    const auto next = [&]() -> Piece {
      if (taken == spool.batches()) return {};
      return [&spool, index = taken++] { return spool.read(index); };
    };
    if (spool.batches() == 0) continue;
    blaming_tables(!job_.nodes[job_.nodes[node].inputs[input].node].is_on_main_line,
                   [&] { pass({node, input}, next); });
  }
}

std::string Flow::locate(uint32_t line) const {
  const Other* latest = nullptr;
  for (const Other& other : others_) {
    const bool may_be_its = other.base != 0 && other.base < line;
    if (may_be_its && (latest == nullptr || other.base >= latest->base)) latest = &other;
  }
  if (latest == nullptr) return source_.locate(line);
  const std::string place = latest->source->locate(line - latest->base);
  // A step that decodes does not know which file it was given.
  const job::Node& node = job_.nodes[latest->node];
  return node.step.takes_bytes && node.inputs.front().node == 0 ? source_.locate(1) + ", " + place : place;
}

std::vector<std::string> Flow::idle_routes() const {
  std::vector<std::string> notices;
  const auto note = [&](const std::string& label, const Yield& yield) {
    if (yield.given > 0 && yield.kept == 0)
      notices.push_back(fmt::format("{} kept none of {}", label, counted(yield.given, "record")));
  };
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const job::Node& node = job_.nodes[index];
    for (size_t output = 0; node.step.filters && output < node.step.outputs.size(); ++output) {
      const std::string& name = node.step.outputs[output].name;
      if (!node.step.outputs[output].may_be_empty)
        note(name.empty() ? node.label : fmt::format("the output \"{}\" of {}", name, node.label),
             nodes_[index].yields[output]);
    }
  }
  for (size_t load = 0; load < loads_.size(); ++load) {
    if (!setup_.loads[load]->where.empty()) note("the `where` of " + setup_.loads[load]->label(), loads_[load].yield);
  }
  return notices;
}

}  // namespace sluice::run
