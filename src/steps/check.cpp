#include "base/per_thread.h"
#include "base/text.h"
#include "expr/expression.h"
#include "record/number_text.h"
#include "steps/columns.h"
#include "steps/faults.h"
#include "steps/join.h"
#include "steps/record_steps.h"

namespace sluice::steps {
namespace {

enum class OnFail { reject, warn, fail };

std::vector<std::string> choices_of(OnFail /*unused*/) { return {"reject", "warn", "fail"}; }

struct ReferenceSettings {
  std::string with;
  NamePairs on;

  static void describe(config::Fields<ReferenceSettings>& fields) {
    fields.required("with", &ReferenceSettings::with, "An extract, or a step's output, that must have the values.");
    fields.required("on", &ReferenceSettings::on,
                    "The columns that refer to it: names that both have, or `{ own = \"theirs\" }`.");
  }
};

struct CheckSettings {
  Names required;
  config::Map<std::string> rules;
  std::vector<ReferenceSettings> references;
  OnFail on_fail = OnFail::reject;

  static void describe(config::Fields<CheckSettings>& fields) {
    fields.optional("required", &CheckSettings::required, "Columns that may not be NULL, empty or only spaces.");
    fields.optional("rules", &CheckSettings::rules, "Names and SQL conditions. Each must be true, not false or NULL.");
    fields.optional("references", &CheckSettings::references,
                    "Values that must be found in other records, unless they are empty.");
    fields.optional("on_fail", &CheckSettings::on_fail,
                    "Whether a record that fails is kept from the loads, is only reported, or fails the run.");
  }
};

class Check final : public Step {
 public:
  Check(const CheckSettings& settings, std::span<const Schema> inputs, const Context& context)
      : schema_(inputs[0]),
        failed_schema_(schema_),
        reason_column_(put_column(failed_schema_, {.name = "_reason"})),
        on_fail_(settings.on_fail),
        context_(context),
        required_(schema_.indexes_of(settings.required.all)),
        rules_(context.threads, [this, rules = settings.rules] {
          std::vector<expr::Expression> all;
          try {
            for (const auto& rule : rules)
              all.emplace_back(rule.second, schema_, context_.expressions, expr::Expression::Use::condition);
          } catch (UnknownColumn& unknown) {
            for (const auto& rule : rules)
              expr::add_unknown_columns(unknown, rule.second, schema_, context_.expressions);
            throw;
          }
          return all;
        }) {
    for (const size_t index : required_) reasons_.push_back(printable(schema_[index].name) + " is empty");
    for (const auto& rule : settings.rules) reasons_.push_back("it breaks the rule " + quoted_value(rule.first));
    for (const ReferenceSettings& reference : settings.references) {
      const size_t table = joins_.size() + 1;
      joins_.emplace_back(reference.on, inputs, table, quoted_value(reference.with));
      reasons_.push_back(fmt::format("{} is not in {}", printable(join(reference.on.firsts())), joins_.back().name()));
    }
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_, failed_schema_}; }

  Finish gather(size_t input, const Batch& batch, unsigned /*thread*/) override {
    Join& table = joins_[input - 1];
    return [&table, keys = table.prepare(batch).keys] { table.add(keys); };
  }

  std::unique_ptr<Source> end_gathering() override {
    for (const Join& table : joins_) table.end_table();
    return nullptr;
  }

  Applied apply(size_t /*input*/, const Batch& batch, unsigned thread) override {
    const Faults faults = explain(batch, judge(batch, thread));
    if (on_fail_ == OnFail::fail && !faults.rows().empty())
      throw RecordError(batch.lines[faults.rows().front()], std::string(faults.reasons().front().view()));
    const bool rejects = on_fail_ == OnFail::reject;
    const bool is_failed_read = context_.is_read[1];
    return {{rejects ? faults.rejected_from(batch, context_.spares) : batch,
             is_failed_read ? failed_of(batch, faults) : Batch()},
            faults.telling(rejects && !is_failed_read ? context_.reports.reject : context_.reports.warn)};
  }

 private:
  /// For each of `reasons_` and then each row, whether it applies.
  using Verdicts = std::vector<uint8_t>;

  Verdicts judge(const Batch& batch, unsigned thread) {
    Verdicts verdicts(reasons_.size() * batch.rows());
    auto next = verdicts.begin();
    for (const size_t index : required_) next = std::ranges::transform(batch.column(index), next, is_blank).out;
    std::vector<Value> results(batch.rows());
    Arena arena;
    for (expr::Expression& rule : rules_[thread]) {
      try {
        rule.evaluate(batch, results, arena);
      } catch (const RecordError&) {
        // A value that the rule cannot take breaks it.
        rule.evaluate(excused(batch), results, arena);
      }
      next = std::ranges::transform(results, next, [](Value is) { return is.size != Value::boolean(true).size; }).out;
    }
    for (const Join& table : joins_) {
      const std::vector<uint32_t> matches = table.find(batch);
      next = std::ranges::transform(matches, next, [](uint32_t match) { return match == KeyTable::absent; }).out;
    }
    return verdicts;
  }

  static bool is_blank(Value value) {
    const bool starts_plainly = value.size != 0 && static_cast<signed char>(value.data[0]) > ' ';
    return !starts_plainly && (value.kind == Kind::text ? trim_cell(value.view()) : value.view()).empty();
  }

  [[nodiscard]] Faults explain(const Batch& batch, const Verdicts& verdicts) const {
    const size_t rows = batch.rows();
    std::vector<uint8_t> fails(rows);
    for (size_t test = 0; test < reasons_.size(); ++test) {
      for (size_t row = 0; row < rows; ++row) fails[row] |= verdicts[test * rows + row];
    }
    Faults faults(batch);
    std::string reason;
    for (uint32_t row = 0; row < rows; ++row) {
      if (fails[row] == 0 || batch.is_marked(row)) continue;
      reason.clear();
      for (size_t test = 0; test < reasons_.size(); ++test) {
        if (verdicts[test * rows + row] != 0) reason.append(reason.empty() ? "" : "; ").append(reasons_[test]);
      }
      faults.add(row, reason);
    }
    return faults;
  }

  /// In a delta, a record that passes or has gone must leave wherever it went when it failed.
  [[nodiscard]] Batch failed_of(const Batch& batch, const Faults& faults) const {
    Batch failed = batch;
    failed.keep(faults.owner());
    const std::span<Value> reasons = put_column(failed, reason_column_);
    std::ranges::fill(reasons, Value::null());
    for (size_t i = 0; i < faults.rows().size(); ++i) reasons[faults.rows()[i]] = faults.reasons()[i];
    std::ranges::replace(failed.marks, Mark::spared, Mark::withdrawn);
    return routed(failed, faults.rows(), context_.withdraws);
  }

  Schema schema_;
  Schema failed_schema_;
  size_t reason_column_;
  OnFail on_fail_;
  Context context_;
  std::vector<size_t> required_;
  PerThread<std::vector<expr::Expression>> rules_;
  std::vector<Join> joins_;
  /// For each required column, rule and reference.
  std::vector<std::string> reasons_;
};

Definition read_check(config::Section& section) {
  const auto settings = config::read<CheckSettings>(section);
  if (!section.has("required") && !section.has("rules") && !section.has("references"))
    section.report({}, "a check needs `required`, `rules` or `references`.");
  check_distinct(section, "required", settings.required.all);
  check_expressions(section, "rules", settings.rules);
  Definition definition{.bind = binder<Check>(settings),
                        .outputs = {{}, {.name = "failed", .may_be_unread = true, .has_rejects = true}}};
  for (size_t i = 0; i < settings.references.size(); ++i)
    definition.tables.push_back(
        {settings.references[i].with, section.table().find("references")->children[i].location});
  return definition;
}

}  // namespace

StepType check_type() {
  return {"check", "Reports the records that break a rule, and keeps them from the loads.",
          config::shape_of<CheckSettings>(), read_check};
}

}  // namespace sluice::steps
