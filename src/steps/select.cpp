#include "base/text.h"
#include "steps/columns.h"
#include "steps/record_steps.h"
#include "steps/settings.h"

namespace sluice::steps {
namespace {

struct SelectSettings {
  Names keep;
  Names drop;
  config::Map<std::string> rename;

  static void describe(config::Fields<SelectSettings>& fields) {
    fields.optional("keep", &SelectSettings::keep,
                    "The columns to keep, in this order, by their old names. Those in `rename` are kept too.");
    fields.optional("drop", &SelectSettings::drop, "The columns to leave out.");
    fields.optional("rename", &SelectSettings::rename, "Old names and their new ones: `{ old = \"new\" }`.");
  }
};

class Select final : public Step {
 public:
  Select(const SelectSettings& settings, std::span<const Schema> inputs, const Context& /*context*/) {
    const Schema& input = inputs[0];
    columns_ = settings.keep.all.empty() ? numbers_below<size_t>(input.size()) : input.indexes_of(settings.keep.all);
    for (const size_t index : input.indexes_of(settings.drop.all)) std::erase(columns_, index);
    std::vector<Column> renamed(input.begin(), input.end());
    for (size_t place = 0; const size_t index : input.indexes_of(NamePairs{settings.rename}.firsts())) {
      renamed[index].name = settings.rename[place++].second;
      if (std::ranges::count(columns_, index) == 0) columns_.push_back(index);
    }
    within("after `rename`", [&] {
      for (const size_t index : columns_) schema_.add(renamed[index]);
    });
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Applied apply(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    return {{batch.project(columns_)}};
  }

 private:
  std::vector<size_t> columns_;
  Schema schema_;
};

Definition read_select(config::Section& section) {
  auto settings = config::read<SelectSettings>(section);
  if (!section.has("keep") && !section.has("drop") && !section.has("rename"))
    section.report({}, "a select needs `keep`, `drop` or `rename`.");
  if (section.has("keep") && section.has("drop")) section.report("drop", "give `keep` or `drop`, not both.");
  const NamePairs renames{settings.rename};
  check_distinct(section, "keep", settings.keep.all);
  check_distinct(section, "drop", settings.drop.all);
  check_distinct(section, "rename", renames.firsts());
  check_distinct(section, "rename", renames.seconds());
  for (const std::string& name : renames.firsts()) {
    if (names_column(settings.drop.all, name))
      section.report("rename", fmt::format("{} is both dropped and renamed.", quoted_value(name)));
  }
  return {.bind = binder<Select>(std::move(settings))};
}

}  // namespace

StepType select_type() {
  return {"select", "Keeps, drops, orders and renames columns.", config::shape_of<SelectSettings>(), read_select};
}

}  // namespace sluice::steps
