#include "base/text.h"
#include "steps/columns.h"
#include "steps/record_steps.h"
#include "steps/settings.h"

namespace sluice::steps {
namespace {

enum class Missing { fail, null };

std::vector<std::string> choices_of(Missing /*unused*/) { return {"fail", "null"}; }

struct UnionSettings {
  Missing missing = Missing::fail;
  std::string origin;
  /// As `from` has them.
  std::vector<std::string> inputs;

  static void describe(config::Fields<UnionSettings>& fields) {
    fields.optional("missing", &UnionSettings::missing, "Whether a column that only some inputs have is an error.");
    fields.optional("origin", &UnionSettings::origin, "A new column for the name of each record's input.");
  }
};

void widen(Column& column, const Column& other) {
  column.sensitive |= other.sensitive;
  if (column.native_type != other.native_type) column.native_type.clear();
  if (column.type == other.type) return;
  const auto either_is = [&](Type type) { return column.type == type || other.type == type; };
  if (!either_is(Type::any) && (!is_number(column.type) || !is_number(other.type))) {
    fail("column {} has the type {}, but {} in an input before it. Give them one type, with `types` or a cast.",
         quoted_value(column.name), name_of(other.type), name_of(column.type));
  }
  column.type = either_is(Type::any) ? Type::any : either_is(Type::real) ? Type::real : Type::decimal;
}

class Union final : public Step {
 public:
  Union(const UnionSettings& settings, std::span<const Schema> inputs, const Context& /*context*/)
      : settings_(settings), sources_(inputs.size()) {
    for (size_t input = 0; input < inputs.size(); ++input) {
      for (const Column& column : inputs[input]) {
        const auto index = schema_.find(column.name);
        within(label(input), [&] { index ? widen(schema_[*index], column) : schema_.add(column); });
      }
    }
    for (size_t input = 0; input < inputs.size(); ++input) {
      for (const Column& column : schema_) sources_[input].push_back(source_of(column.name, inputs, input));
    }
    if (!settings.origin.empty()) within("`origin`", [&] { schema_.add({.name = settings.origin}); });
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Applied apply(size_t input, const Batch& batch, unsigned /*thread*/) override {
    Batch output = batch;
    if (std::ranges::count(sources_[input], batch.width()) != 0) std::ranges::fill(output.add_column(), Value::null());
    output = output.project(sources_[input]);
    if (!settings_.origin.empty())
      std::ranges::fill(output.add_column(), output.add_arena().copy(Kind::text, settings_.inputs[input]));
    return {{std::move(output)}};
  }

 private:
  [[nodiscard]] std::string label(size_t input) const { return "in " + quoted_value(settings_.inputs[input]); }

  [[nodiscard]] size_t source_of(const std::string& name, std::span<const Schema> inputs, size_t input) const {
    const auto index = inputs[input].find(name);
    if (index || settings_.missing == Missing::null) return index.value_or(inputs[input].size());
    UnknownColumn unknown(name, fmt::format("{}: there is no column {}, which another input has. Add it, drop it "
                                            "there, or set `missing = \"null\"`.",
                                            label(input), quoted_value(name)));
    for (const Column& column : schema_) {
      if (!inputs[input].find(column.name)) unknown.add(column.name);
    }
    throw UnknownInputColumn(unknown, input);
  }

  UnionSettings settings_;
  Schema schema_;
  /// By input, where each column is. One past its last stands for NULL.
  std::vector<std::vector<size_t>> sources_;
};

Definition read_union(config::Section& section) {
  auto settings = config::read<UnionSettings>(section);
  if (const config::Node* from = section.claim("from")) {
    for (const config::Node& name : from->children) settings.inputs.push_back(name.text);
  }
  return {.bind = binder<Union>(std::move(settings))};
}

}  // namespace

StepType union_type() {
  return {.name = "union",
          .summary = "Joins the records of several inputs into one stream.",
          .shape = config::shape_of<UnionSettings>(),
          .read = read_union,
          .takes_many = true};
}

}  // namespace sluice::steps
