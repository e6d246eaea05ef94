#include "job/recipe.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"
#include "job/checks.h"
#include "job/definition.h"
#include "job/family.h"

namespace sluice::job {
namespace {

using config::Section;

void check_pool_and_zone(Section& section, const std::optional<std::string>& pool,
                         const std::optional<std::string>& timezone) {
  if (pool) section.attempt("pool", [&] { check_name(*pool); });
  if (timezone && !is_time_zone(*timezone)) {
    section.report("timezone", fmt::format("{} is not a time zone. Use a name such as \"America/Chicago\".",
                                           quoted_value(*timezone)));
  }
}

void check_kind(Section& section, const JobSettings& settings) {
  const auto refuse = [&](const char* key, std::string_view why) {
    if (section.has(key)) section.report(key, fmt::format("`{}` {}.", key, why));
  };
  if (settings.kind == JobKind::action) {
    for (const char* key : {"extract", "key"})
      refuse(key, "does not suit an action, which loads one record: its parameters");
  } else if (!section.has("extract") && !section.has("token")) {
    section.report({}, settings.kind == JobKind::realtime
                           ? "a realtime job needs a `token`, or an `extract` from a queue or a topic."
                           : "`extract` is missing. Only an action has none.");
  }
  if (settings.kind != JobKind::realtime) refuse("token", "is for a job with kind = \"realtime\"");
  if (section.has("token")) return;
  for (const char* key : {"max_waiting", "reply"})
    refuse(key, "is for a job that takes records over HTTP. Add a `token`");
}

void check_job(Section& section, const JobSettings& settings) {
  const config::Node* key = section.table().find("key");
  if (key == nullptr) {
    refuse_safeguard(section);
  } else if (key->kind == config::Node::Kind::array && key->children.empty()) {
    section.report("key", "`key` is empty. Name the columns that identify a record, or leave it out to append.");
  }
  check_distinct(section, "key", settings.key);
  check_pool_and_zone(section, settings.pool, settings.timezone);
  for (const char* name : {"retries", "retry_backoff"}) {
    if (settings.kind != JobKind::realtime || !section.has(name)) continue;
    section.report(name, fmt::format("a realtime job has no `{}`: each task is tried again by its extract's `attempts` "
                                     "and `backoff`.",
                                     name));
  }
  check_kind(section, settings);
  if (settings.variants_only && settings.variants.empty()) {
    section.report("variants_only", "`variants_only` is set, but the job has no variants, so nothing would run.");
  }
}

std::vector<std::string> agents_named(const JobSettings& settings) {
  std::vector<Subtable> parts = settings.loads;
  parts.push_back(settings.extract);
  parts.insert(parts.end(), settings.on.begin(), settings.on.end());
  for (const auto& entry : settings.extracts) parts.push_back(entry.second);
  std::vector<std::string> names;
  for (const Subtable& part : parts) {
    const config::Node* agent = part.node == nullptr ? nullptr : part.node->find("agent");
    if (agent != nullptr && std::ranges::count(names, agent->text) == 0) names.push_back(agent->text);
  }
  return names;
}

/// Drops the swaps that it reports, so that one fault gives one message.
void check_swaps(Section& section, Recipe& recipe, const Catalog& catalog) {
  const std::vector<std::string> used = agents_named(*recipe.shared);
  std::erase_if(recipe.variant.agents, [&](const auto& swap) {
    return !section.context().problems.attempt(section.table().find("agents")->find(swap.first)->location, [&] {
      if (std::ranges::count(used, swap.first) == 0) {
        fail("the job uses no agent {}, so there is none to swap. It uses: {}.{}", quoted_value(swap.first),
             printable(join(used), 300), suggest(swap.first, used));
      }
      static_cast<void>(catalog.agent(swap.second));
    });
  });
}

Recipe read_variant(Recipe recipe, Section& section, const Catalog& catalog) {
  recipe.name += "/" + section.table().key;
  recipe.location = section.location();
  const VariantSettings inherited = std::exchange(recipe.variant, config::read<VariantSettings>(section));
  section.finish();
  recipe.defaults = override_defaults(std::move(recipe.defaults), recipe.variant.params, section);
  recipe.definition = combine(recipe.definition, hash_settings(without(section.table(), {"description"})));
  check_pool_and_zone(section, recipe.variant.pool, recipe.variant.timezone);
  check_swaps(section, recipe, catalog);
  if (recipe.table->find("key") == nullptr) refuse_safeguard(section);
  recipe.variant = laid_over(std::move(recipe.variant), inherited);
  return recipe;
}

}  // namespace

const std::string& Recipe::swapped(const std::string& agent) const {
  const auto found = std::ranges::find(variant.agents, agent, &config::Map<std::string>::value_type::first);
  return found == variant.agents.end() ? agent : found->second;
}

std::vector<Recipe> read_recipes(const std::string& name, Section& section, const Catalog& catalog,
                                 std::span<const Recipe> parents) {
  const auto settings = std::make_shared<const JobSettings>(config::read<JobSettings>(section));
  section.finish();
  const bool well_named = section.attempt({}, [&] { check_name(name); });
  check_job(section, *settings);
  const Recipe job{.name = name,
                   .location = section.location(),
                   .table = &section.table(),
                   .shared = settings,
                   .defaults = declare_parameters(settings->params, section),
                   .definition = hash_settings(without(section.table(), {"description", "variants", "variants_only"}))};
  const auto plain_parent = std::ranges::find_if(parents, std::not_fn(&Recipe::is_variant));
  const auto under = [&](auto parent) { return parent == parents.end() ? job : inherit(job, *parent); };
  std::vector<Recipe> recipes;
  if ((!settings->variants_only || settings->variants.empty()) && (parents.empty() || plain_parent != parents.end()))
    recipes.push_back(under(plain_parent));
  for (const Recipe& parent : parents) {
    const config::Node* own = section.table().find("variants");
    if (!parent.is_variant() || (own != nullptr && own->find(parent.variant_name()) != nullptr)) continue;
    recipes.push_back(inherit(job, parent));
    recipes.back().name += "/" + parent.variant_name();
    if (well_named) section.attempt({}, [&] { check_job_name(recipes.back().name); });
  }
  for (const auto& entry : settings->variants) {
    Section variant(*entry.second.node, section.context());
    auto parent = std::ranges::find(parents, settings->parent + "/" + entry.first, &Recipe::name);
    if (parent == parents.end()) parent = plain_parent;
    if (parent == parents.end() && !parents.empty())
      variant.report(
          {}, fmt::format("its parent \"{}\" runs only as its variants, and has none of this name.", settings->parent));
    recipes.push_back(read_variant(under(parent), variant, catalog));
    if (well_named) variant.attempt({}, [&] { check_job_name(recipes.back().name); });
  }
  return recipes;
}

}  // namespace sluice::job
