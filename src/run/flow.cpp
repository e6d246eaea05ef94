#include "run/flow.h"

#include <algorithm>

#include "base/text.h"
#include "record/number_text.h"
#include "record/source.h"

namespace sluice::run {
namespace {

/// Runs `action`, and says in any error which part of the job it concerns.
template <class Action>
auto within(std::string_view part, Action action) {
  try {
    return action();
  } catch (const RecordError& error) {
    if (part.empty()) throw;
    throw RecordError(error.line(), fmt::format("{}: {}", part, error.what()));
  } catch (const Error& error) {
    if (part.empty()) throw;
    fail("{}: {}", part, error.what());
  }
}

/// A table takes 1.5 and 1.50 for one key, or for two, depending on its column. With one spelling it does not matter.
void shorten_fractions(Batch& batch, size_t index, Type type) {
  const Batch original = batch.project({&index, 1});
  Arena& arena = batch.add_arena();
  std::ranges::transform(original.column(0), batch.replace_column(index).begin(), [&](Value value) {
    const bool is_plain_number = value.kind == Kind::number && is_plain_decimal(value.view());
    if (!is_plain_number && (type != Type::timestamp || value.is_null())) return value;
    if (!value.view().ends_with('Z')) return Value::of(value.kind, shortest_decimal(value.view()));
    return arena.copy(value.kind, std::string(shortest_decimal(value.view().substr(0, value.size - 1))) + 'Z');
  });
}

std::vector<size_t> choose_columns(const Schema& schema, const std::vector<std::string>& names) {
  std::vector<bool> named(schema.size());
  for (const std::string& name : names) {
    if (name != "*") named[schema.index_of(name)] = true;
  }
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    if (name != "*") columns.push_back(schema.index_of(name));
    for (size_t index = 0; name == "*" && index < schema.size(); ++index) {
      if (!named[index] && !schema[index].sensitive) columns.push_back(index);
    }
  }
  return columns;
}

}  // namespace

Flow::Flow(const job::Job& job, const Intake& intake, const expr::Context& context) : sources_(intake.sources) {
  Schema extracted = intake.schema;
  extracted.mark_sensitive(job.sensitive);
  within("`types`",
         [&] { add_stage(job, 0, std::make_unique<Cast>(extracted, job.extract.types, job.extract.cast), ""); });
  for (const job::StepNode& node : job.steps) {
    within(fmt::format("{} at {}", node.label, node.location.text()),
           [&] { add_stage(job, node.input, node.bind(stages_[node.input].schema, context), node.label); });
  }
  within("`sensitive`", [&] { check_sensitive(job); });
  for (const job::Load* load : job.enabled_loads()) {
    within(fmt::format("load \"{}\" at {}", load->name, load->location.text()),
           [&] { add_outlet(job, *load, context); });
  }
}

void Flow::add_stage(const job::Job& job, job::Input input, std::unique_ptr<Step> step, std::string label) {
  Schema schema = step->schema();
  schema.mark_sensitive(job.sensitive);
  stages_.push_back({input, std::move(step), std::move(schema), {std::move(label)}});
}

/// A misspelt name would leave the real column unprotected.
void Flow::check_sensitive(const job::Job& job) const {
  for (const std::string& name : job.sensitive) {
    const auto has_it = [&](const Stage& stage) { return stage.schema.find(name).has_value(); };
    if (std::ranges::none_of(stages_, has_it)) static_cast<void>(stages_.back().schema.index_of(name));
  }
}

void Flow::add_outlet(const job::Job& job, const job::Load& load, const expr::Context& context) {
  const Schema& schema = stages_[load.input].schema;
  Outlet outlet{.input = load.input, .columns = choose_columns(schema, load.columns)};
  outlet.layout.schema = schema.project(outlet.columns);
  for (const size_t index : within("`key`", [&] { return schema.indexes_of(job.key); })) {
    const auto loaded = outlet.layout.schema.find(schema[index].name);
    if (!loaded)
      fail("the key column {} is derived from a sensitive one, so `columns` must name it.",
           quoted_value(schema[index].name));
    outlet.layout.key.push_back(*loaded);
    const Type type = schema[index].type;
    const bool has_fractions =
        type == Type::decimal || type == Type::real || type == Type::timestamp || type == Type::any;
    if (has_fractions && load.destination->traits().table) outlet.shortened.push_back(*loaded);
  }
  if (!load.where.empty()) outlet.where = std::make_unique<expr::Condition>(load.where, schema, context);
  outlet.yield.label = fmt::format("the `where` of load \"{}\"", load.name);
  outlets_.push_back(std::move(outlet));
}

std::vector<Layout> Flow::layouts() const {
  std::vector<Layout> all;
  all.reserve(outlets_.size());
  for (const Outlet& outlet : outlets_) all.push_back(outlet.layout);
  return all;
}

std::vector<std::string> Flow::sensitive_columns() const {
  std::vector<std::string> names;
  for (const Stage& stage : stages_) {
    for (const Column& column : stage.schema) {
      if (column.sensitive) names.push_back(column.name);
    }
  }
  return names;
}

std::vector<Batch> Flow::apply(const Batch& extracted) {
  const auto count = [](Yield& yield, const Batch& given, const Batch& kept) {
    yield.given += given.rows();
    yield.kept += kept.rows();
  };
  const Batch taken = extracted.project(sources_);
  std::vector<Batch> outputs;
  outputs.reserve(stages_.size());
  for (Stage& stage : stages_) {
    const Batch& input = outputs.empty() ? taken : outputs[stage.input];
    outputs.push_back(within(stage.yield.label, [&] { return stage.step->apply(input); }));
    count(stage.yield, input, outputs.back());
  }

  std::vector<Batch> shares;
  for (Outlet& outlet : outlets_) {
    const Batch& input = outputs[outlet.input];
    Batch& share = shares.emplace_back(input.project(outlet.columns));
    if (outlet.where) share = share.select(within(outlet.yield.label, [&] { return outlet.where->select(input); }));
    for (const size_t index : outlet.shortened) shorten_fractions(share, index, outlet.layout.schema[index].type);
    count(outlet.yield, input, share);
  }
  return shares;
}

std::vector<Flow::Yield> Flow::yields() const {
  std::vector<Yield> all;
  all.reserve(stages_.size() + outlets_.size());
  for (const Stage& stage : stages_) all.push_back(stage.yield);
  for (const Outlet& outlet : outlets_) all.push_back(outlet.yield);
  return all;
}

}  // namespace sluice::run
