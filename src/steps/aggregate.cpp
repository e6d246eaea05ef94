#include <deque>

#include "base/bitmap.h"
#include "base/per_thread.h"
#include "base/text.h"
#include "steps/aggregate_calls.h"
#include "steps/cells.h"
#include "steps/columns.h"
#include "steps/derivation.h"
#include "steps/gathered_source.h"
#include "steps/key_hasher.h"
#include "steps/record_steps.h"
#include "steps/settings.h"

namespace sluice::steps {
namespace {

constexpr size_t groups_per_batch = 4096;

struct AggregateSettings {
  Names by;
  /// Once read, with a column in the place of each of `calls`.
  config::Map<std::string> set;
  std::vector<AggregateCall> calls;

  static void describe(config::Fields<AggregateSettings>& fields) {
    fields.optional("by", &AggregateSettings::by, "The columns that a group shares. Without them, all are one group.");
    fields.optional("set", &AggregateSettings::set,
                    "Column names and the SQL expressions that give them for a group, such as `sum(amount)`.");
  }
};

/// One call, for all the groups.
struct Measure {
  std::unique_ptr<Accumulator> accumulator;
  /// With DISTINCT: for the values, and the pairs of group and value that have been met.
  std::optional<KeyHasher> hasher;
  KeyTable met;

  Accumulator::Update prepare(const Batch& values, std::span<const Digest> groups) {
    Accumulator::Update update = accumulator->prepare(values);
    if (!hasher) return update;
    std::vector<Digest> pairs = hasher->hash(values);
    for (size_t row = 0; row < pairs.size(); ++row) {
      // Multiplied, so that swapping a group's value with the one counted gives another pair.
      pairs[row].high += groups[row].high * 0x9E37'79B9'7F4A'7C15;
      pairs[row].low += groups[row].low * 0x9E37'79B1;
    }
    return [this, update = std::move(update), pairs = std::move(pairs)](std::span<const uint32_t> all) {
      uint32_t next = met.size();
      std::vector<uint32_t> numbers = met.add(pairs);
      for (size_t row = 0; row < numbers.size(); ++row) {
        const bool is_new = numbers[row] == next;
        next += is_new ? 1 : 0;
        numbers[row] = is_new ? all[row] : Accumulator::skipped;
      }
      update(numbers);
    };
  }
};

class Aggregate final : public Step {
 public:
  Aggregate(const AggregateSettings& settings, std::span<const Schema> inputs, const Context& context)
      : settings_(settings),
        input_(inputs[0]),
        expressions_(context.expressions),
        warn_(context.reports.warn),
        by_(input_.indexes_of(settings.by.all)),
        hasher_(input_, by_),
        arguments_(context.threads, [this] { return bind_arguments(); }),
        measured_(input_.project(by_)),
        values_(by_.size()) {
    for (size_t index = 0; index < settings.calls.size(); ++index)
      add_measure(settings.calls[index], arguments_.first()[index]);
    try {
      const Schema all = Derivation(settings.set, measured_, expressions_).schema();
      columns_ = numbers_below<size_t>(by_.size());
      for (size_t index = measured_.size(); index < all.size(); ++index) columns_.push_back(index);
      schema_ = all.project(columns_);
    } catch (const UnknownColumn& error) {
      fail("{} is not in `by`, so it must stand inside an aggregate, such as first() or sum().",
           quoted_value(error.column()));
    }
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Finish gather(size_t /*input*/, const Batch& batch, unsigned thread) override {
    std::vector<Digest> keys = hasher_.hash(batch);
    const Batch sound = batch.unmarked();
    const std::vector<Digest> sound_keys = sound.rows() == batch.rows() ? keys : hasher_.hash(sound);
    std::vector<Accumulator::Update> updates;
    for (size_t index = 0; index < measures_.size(); ++index) {
      Batch values = sound.project({});
      if (std::optional<expr::Expression>& argument = arguments_[thread][index])
        argument->evaluate(sound, values.add_column(), values.add_arena());
      updates.push_back(measures_[index].prepare(values, sound_keys));
    }
    return [this, by = batch.project(by_), keys = std::move(keys), updates = std::move(updates)] {
      const std::vector<uint32_t> groups = group(by, keys);
      for (const Accumulator::Update& update : updates) update(groups);
    };
  }

  std::unique_ptr<Source> end_gathering() override {
    if (by_.empty() && lines_.empty()) lines_.push_back(1);
    keys_ = {};
    if (stray_line_) {
      warn_(*stray_line_,
            "this rejected record has no value in `by`, and may belong to any group, so all are left as they are. "
            "Mend it, or drop such records with a `filter` step.");
      spared_ = Bitmap::range(0, lines_.size());
    }
    for (Measure& measure : measures_) {
      measure.met = {};
      measure.accumulator->resize(lines_.size());
    }
    return std::make_unique<GatheredSource>(schema_, (lines_.size() + groups_per_batch - 1) / groups_per_batch,
                                            [this](size_t index) { return results(index * groups_per_batch); });
  }

 private:
  /// For each call; none for `count(*)`.
  using Arguments = std::vector<std::optional<expr::Expression>>;

  [[nodiscard]] Arguments bind_arguments() const {
    Arguments all(settings_.calls.size());
    for (size_t index = 0; index < all.size(); ++index) {
      const std::string& text = settings_.calls[index].argument;
      if (!text.empty()) all[index].emplace(text, input_, expressions_);
    }
    return all;
  }

  void add_measure(const AggregateCall& call, const std::optional<expr::Expression>& argument) {
    Column column = argument ? argument->result() : Column{};
    column.name = printable(call.argument, 60);
    Measure& measure = measures_.emplace_back(Measure{call.make({column, call.separator})});
    if (call.is_distinct) measure.hasher.emplace(Schema({column}), numbers_below<size_t>(1));
    measured_.add({call.name, measure.accumulator->type(), column.sensitive});
  }

  /// The group of each record that is not marked.
  std::vector<uint32_t> group(const Batch& by, std::span<const Digest> keys) {
    std::vector<uint32_t> groups = keys_.add(keys);
    for (Cells& cells : values_) cells.resize(keys_.size());
    for (Measure& measure : measures_) measure.accumulator->resize(keys_.size());
    size_t sound = 0;
    for (size_t row = 0, known = lines_.size(); row < by.rows(); ++row) {
      if (groups[row] == known) {
        lines_.push_back(by.lines[row]);
        for (size_t index = 0; index < values_.size(); ++index) values_[index].set(known, by.at(row, index));
        ++known;
      }
      if (by.is_marked(row)) {
        if (keys[row].has_blank && !stray_line_) stray_line_ = by.lines[row];
        spared_.add(groups[row]);
      } else {
        groups[sound++] = groups[row];
      }
    }
    groups.resize(sound);
    return groups;
  }

  [[nodiscard]] Batch results(size_t first) const {
    Batch batch(std::min(groups_per_batch, lines_.size() - first));
    const auto add_column = [&](const auto& value_of) {
      size_t number = first;
      for (Value& value : batch.add_column()) value = value_of(number++);
    };
    Arena& arena = batch.add_arena();
    for (const Cells& cells : values_) add_column([&](size_t number) { return arena.copy(cells[number]); });
    for (const Measure& measure : measures_)
      add_column([&](size_t number) { return measure.accumulator->result(number, arena); });
    for (size_t row = 0; row < batch.rows(); ++row) batch.lines.push_back(lines_[first + row]);
    spared_.slice(first, first + batch.rows()).for_each([&](size_t row) {
      batch.marks.resize(batch.rows());
      batch.marks[row] = Mark::spared;
    });
    return Derivation(settings_.set, measured_, expressions_).apply(batch).project(columns_);
  }

  AggregateSettings settings_;
  Schema input_;
  expr::Context expressions_;
  std::function<void(uint32_t line, const std::string& reason)> warn_;
  std::vector<size_t> by_;
  KeyHasher hasher_;
  PerThread<Arguments> arguments_;
  /// The columns of `by`, then one for each call. Those of `set` are derived from them.
  Schema measured_;
  std::vector<size_t> columns_;
  Schema schema_;

  /// Groups are numbered in the order in which they are first met.
  KeyTable keys_;
  std::vector<Cells> values_;
  std::deque<uint32_t> lines_;
  Bitmap spared_;
  /// Of the first rejected record with an empty value in `by`.
  std::optional<uint32_t> stray_line_;
  std::vector<Measure> measures_;
};

Definition read_aggregate(config::Section& section) {
  auto settings = config::read<AggregateSettings>(section);
  if (!section.has("by") && settings.set.empty()) section.report({}, "an aggregate needs `set`, `by` or both.");
  check_distinct(section, "by", settings.by.all);
  const NamePairs written{std::exchange(settings.set, {})};
  check_distinct(section, "set", written.firsts());
  check_entries(section, "set", written.all, [&](const std::string& name, const std::string& text) {
    if (names_column(settings.by.all, name)) fail("{} is in `by`, so `set` cannot give it.", quoted_value(name));
    settings.set.emplace_back(name, take_aggregate_calls(text, section.context().arguments, settings.calls));
  });
  return {.bind = binder<Aggregate>(std::move(settings)), .gathers = true};
}

}  // namespace

StepType aggregate_type() {
  return {.name = "aggregate",
          .summary = "Gives one record for each group, with counts, sums and the like.",
          .shape = config::shape_of<AggregateSettings>(),
          .read = read_aggregate,
          .needs_all_records = true};
}

}  // namespace sluice::steps
