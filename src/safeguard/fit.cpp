#include "safeguard/fit.h"

#include <algorithm>

#include "base/text.h"
#include "expr/change_condition.h"

namespace sluice::safeguard {
namespace {

constexpr std::string_view protect_key = "protect";

/// Calls `keeps(key, clause, check)` for each setting that names columns, and drops those that it returns false for.
/// `check(schema, context)` throws if the setting cannot apply.
void filter_clauses(Limits& limits, const auto& keeps) {
  const auto filter_columns = [&](Thresholds& table) {
    std::erase_if(table.columns, [&](const auto& entry) {
      const auto check = [&](const Schema& schema, const expr::Context&) {
        static_cast<void>(schema.index_of(entry.first));
      };
      return entry.first != other_columns && !keeps("columns." + printable(entry.first), entry.second, check);
    });
  };
  const auto filter = [&](std::string_view key, auto& clause, const auto& check) {
    if (clause && (clause->value.empty() || !keeps(std::string(key), *clause, check))) clause.reset();
  };
  const auto filter_condition = [&](std::string_view key, std::optional<Clause<std::string>>& clause) {
    filter(key, clause, [&](const Schema& schema, const expr::Context& context) {
      const expr::ChangeCondition bound(clause->value, schema, context);
    });
  };
  filter_columns(limits);
  std::ranges::for_each(limits.waivers, filter_columns);
  filter("group_by", limits.group_by, [&](const Schema& schema, const expr::Context&) {
    static_cast<void>(schema.indexes_of(limits.group_by->value));
  });
  filter_condition("counts_as_delete", limits.counts_as_delete);
  filter_condition(protect_key, limits.protect);
}

bool is_same_setting(const Misfit& misfit, const std::string& key, const config::Location& location) {
  return misfit.key == key && misfit.location.text() == location.text();
}

bool suits(const Misfit& misfit, const Subject& load) {
  return has_setting(*load.limits, misfit) && std::ranges::none_of(load.misfits, [&](const Misfit& own) {
           return is_same_setting(misfit, own.key, own.location);
         });
}

std::string as_sentence(std::string text) {
  if (!text.ends_with('.') && !text.ends_with('?')) text += '.';
  return text;
}

}  // namespace

bool names_columns(const Limits& limits) {
  const auto has_columns = [](const Thresholds& table) { return !table.columns.empty(); };
  return limits.group_by || limits.counts_as_delete || limits.protect || has_columns(limits) ||
         std::ranges::any_of(limits.waivers, has_columns);
}

Fitted fit(const Limits& limits, const Schema& schema, const expr::Context& context) {
  Fitted fitted{limits};
  filter_clauses(fitted.limits, [&](const std::string& key, const auto& clause, const auto& check) {
    try {
      check(schema, context);
      return true;
    } catch (const Error& error) {
      const auto* unknown = dynamic_cast<const UnknownColumn*>(&error);
      fitted.misfits.push_back({key, clause.location, clause.is_inherited, as_sentence(error.what()),
                                unknown == nullptr ? "" : unknown->column()});
      return false;
    }
  });
  return fitted;
}

bool has_setting(Limits limits, const Misfit& misfit) {
  bool found = false;
  filter_clauses(limits, [&](const std::string& key, const auto& clause, const auto&) {
    found |= is_same_setting(misfit, key, clause.location);
    return true;
  });
  return found;
}

std::vector<Misfit> faults_among(std::span<const Subject> loads) {
  std::vector<Misfit> faults;
  for (const Subject& load : loads) {
    for (const Misfit& misfit : load.misfits) {
      const bool lacks_column = !misfit.unknown_column.empty();
      const bool suits_another = std::ranges::any_of(loads, [&](const Subject& other) { return suits(misfit, other); });
      const auto is_same = [&](const Misfit& fault) { return is_same_setting(misfit, fault.key, fault.location); };
      if (lacks_column && (misfit.is_inherited || (suits_another && misfit.key != protect_key))) continue;
      if (std::ranges::any_of(faults, is_same)) continue;

      std::string& message = faults.emplace_back(misfit).message;
      message = fmt::format("{}: the safeguard's `{}`: {}", load.label, misfit.key, misfit.message);
      if (lacks_column) message += " The safeguard sees only the columns that are loaded.";
      if (lacks_column && suits_another) message += " Load it, or give this load `safeguard.protect = \"\"`.";
    }
  }
  return faults;
}

}  // namespace sluice::safeguard
