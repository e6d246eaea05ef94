#include <algorithm>
#include <deque>

#include "base/bitmap.h"
#include "base/per_thread.h"
#include "diff/spool.h"
#include "expr/expression.h"
#include "steps/cells.h"
#include "steps/columns.h"
#include "steps/gathered_source.h"
#include "steps/key_hasher.h"
#include "steps/record_steps.h"
#include "steps/settings.h"
#include "steps/sort_key.h"

namespace sluice::steps {
namespace {

enum class Keep { first, last };

std::vector<std::string> choices_of(Keep /*unused*/) { return {"first", "last"}; }

struct DedupeSettings {
  Names by;
  Keep keep = Keep::first;
  Names order_by;

  static void describe(config::Fields<DedupeSettings>& fields) {
    fields.optional(
        "by", &DedupeSettings::by,
        "The columns in which duplicates are equal. By default, all. A record in which they are all empty is kept.");
    fields.optional("keep", &DedupeSettings::keep, "Which of them goes on.");
    fields.optional("order_by", &DedupeSettings::order_by,
                    "SQL expressions whose order says which is first or last, before the order of the source does. "
                    "An empty value is never preferred.");
  }
};

class Dedupe final : public Step {
 public:
  Dedupe(const DedupeSettings& settings, std::span<const Schema> inputs, const Context& context)
      : settings_(settings),
        context_(context),
        schema_(inputs[0]),
        hasher_(schema_,
                settings.by.all.empty() ? numbers_below<size_t>(schema_.size()) : schema_.indexes_of(settings.by.all)),
        orders_(context.threads,
                [this] {
                  std::vector<expr::Expression> all;
                  all.reserve(settings_.order_by.all.size());
                  for (const std::string& text : settings_.order_by.all)
                    all.emplace_back(text, schema_, context_.expressions);
                  return all;
                }),
        spool_(schema_) {}

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Finish gather(size_t /*input*/, const Batch& batch, unsigned thread) override {
    if (batch.rows() == 0) return {};
    const Batch judged = settings_.by.all.empty() ? batch : sparing_blanks(batch);
    const Batch rivals = judged.unmarked();
    return [this, store = spool_.add(batch), rows = batch.rows(), marks = judged.marks, keys = hasher_.hash(rivals),
            ranks = ranks_of(rivals, thread)] {
      store();
      const std::vector<uint32_t> numbers = choice_->keys.add(keys);
      if (ranks.width() != 0) choice_->ranks.resize(choice_->keys.size());
      for (size_t row = 0, rival = 0; row < rows; ++row) {
        const uint64_t position = starts_.back() + row;
        if (!marks.empty() && marks[row] != Mark::none) {
          kept_.add(position);
        } else {
          choose(numbers[rival], position, ranks.width() == 0 ? Value::null() : ranks.at(rival, 0));
          ++rival;
        }
      }
      starts_.push_back(starts_.back() + rows);
    };
  }

  std::unique_ptr<Source> end_gathering() override {
    choice_.reset();
    context_.reports.count(context_.name + ".dropped", starts_.back() - kept_.count());
    return std::make_unique<GatheredSource>(schema_, spool_.batches(), [this](size_t index) {
      Selection rows;
      kept_.slice(starts_[index], starts_[index + 1]).for_each([&](size_t row) {
        rows.push_back(static_cast<uint32_t>(row));
      });
      return rows.empty() ? Batch() : spool_.read(index).select(rows);
    });
  }

 private:
  /// By the number of each key.
  struct Choice {
    KeyTable keys;
    uint32_t met = 0;
    /// Of the best record so far, where a later one may beat it.
    std::deque<uint64_t> positions;
    Cells ranks;
  };

  /// Two pupils who both lack an address are not one pupil.
  [[nodiscard]] Batch sparing_blanks(const Batch& batch) const {
    Selection rows;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (std::ranges::any_of(hasher_.columns(), [&](size_t column) { return batch.at(row, column).size != 0; }))
        rows.push_back(row);
    }
    return batch.marking_all_but(rows, Mark::spared);
  }

  /// One column of sort keys, or none without `order_by`.
  Batch ranks_of(const Batch& batch, unsigned thread) {
    std::vector<expr::Expression>& orders = orders_[thread];
    Batch ranks(batch.rows());
    if (orders.empty()) return ranks;
    Batch values(batch.rows());
    Arena scratch;
    for (expr::Expression& order : orders) order.evaluate(batch, values.add_column(), scratch);
    Arena& arena = ranks.add_arena();
    const std::span<Value> keys = ranks.add_column();
    Buffer key;
    for (size_t row = 0; row < batch.rows(); ++row) {
      key.clear();
      for (size_t index = 0; index < orders.size(); ++index) {
        if (!append_sort_key(key, values.at(row, index), orders[index].result(), batch.lines[row], scratch))
          key.push_back(settings_.keep == Keep::first ? '\xFF' : '\0');
      }
      keys[row] = arena.copy(Kind::binary, key.view());
    }
    return ranks;
  }

  void choose(uint32_t number, uint64_t position, Value rank) {
    Choice& choice = *choice_;
    const bool keeps_last = settings_.keep == Keep::last;
    if (number == choice.met) {
      ++choice.met;
      if (keeps_last || !rank.is_null()) choice.positions.push_back(position);
    } else {
      const bool is_earlier = !rank.is_null() && rank.view() < choice.ranks[number].view();
      if (is_earlier == keeps_last) return;
      kept_.remove(std::exchange(choice.positions[number], position));
    }
    kept_.add(position);
    if (!rank.is_null()) choice.ranks.set(number, rank);
  }

  DedupeSettings settings_;
  Context context_;
  Schema schema_;
  KeyHasher hasher_;
  PerThread<std::vector<expr::Expression>> orders_;

  std::unique_ptr<Choice> choice_ = std::make_unique<Choice>();
  diff::Spool spool_;
  /// The position of each batch's first record among all, and then their count.
  std::vector<uint64_t> starts_{0};
  Bitmap kept_;
};

Definition read_dedupe(config::Section& section) {
  const auto settings = config::read<DedupeSettings>(section);
  check_distinct(section, "by", settings.by.all);
  for (const std::string& text : settings.order_by.all) check_expression(section, "order_by", text);
  return {.bind = binder<Dedupe>(settings), .gathers = true};
}

}  // namespace

StepType dedupe_type() {
  return {.name = "dedupe",
          .summary = "Keeps one of each set of duplicate records.",
          .shape = config::shape_of<DedupeSettings>(),
          .read = read_dedupe,
          .needs_all_records = true};
}

}  // namespace sluice::steps
