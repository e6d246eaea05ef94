#include "ops/preview.h"

#include <algorithm>

#include "base/secret.h"
#include "base/text.h"
#include "ops/json_objects.h"
#include "ops/json_parts.h"
#include "run/pipeline.h"

namespace sluice::ops {
namespace {

job::Load tap_at(const job::Job& job, job::Port port) {
  const job::Node& node = job.nodes[port.node];
  const std::string& output = node.step.outputs[port.output].name;
  return {.name = output.empty() ? node.label : fmt::format("{}, output \"{}\"", node.label, output),
          .location = node.location,
          .input = port};
}

std::vector<job::Load> taps_of(const job::Job& job, const std::string& step) {
  std::vector<job::Load> taps;
  if (step.empty()) {
    for (const job::Load* load : job.enabled_loads())
      taps.push_back({.name = load->label(),
                      .location = load->location,
                      .input = load->input,
                      .where = load->where,
                      .columns = load->columns});
    return taps;
  }
  const auto is_named = [&](const job::Node& node) { return node.name == step || node.label == "step " + step; };
  const auto node = std::ranges::find_if(job.nodes, is_named);
  if (node == job.nodes.end()) return {tap_at(job, job.port_named(step))};
  for (size_t output = 0; output < node->step.outputs.size(); ++output)
    taps.push_back(tap_at(job, {static_cast<size_t>(node - job.nodes.begin()), output}));
  return taps;
}

void hide_sensitive(const job::Job& job, const job::Load& tap, run::Sample& sample) {
  // What has not been decoded may hold any column.
  if (sample.schema.is_bytes() && job.nodes[tap.input.node].is_extract() && !job.sensitive.empty())
    sample.schema[0].sensitive = true;
  for (size_t index = 0; index < sample.records.width(); ++index) {
    if (!sample.schema[index].sensitive) continue;
    const Value hidden = sample.records.add_arena().copy(Kind::text, hidden_text);
    std::ranges::fill(sample.records.replace_column(index), hidden);
  }
}

}  // namespace

std::vector<Preview> preview(const run::Environment& environment, const job::Job& job, const std::string& step,
                             size_t most) {
  const std::vector<job::Load> taps = taps_of(job, step);
  run::Journal journal(job.name);
  store::RunRecord run{.job = job.name,
                       .started = environment.clock(),
                       .extract = environment.store.get(store::find_job, job.name).extract};
  // With a key, a cursor would show only what has changed since the last run.
  run.extract.checkpoint.clear();
  const std::unique_ptr<Source> waiting = run::peek_at_input(environment.store, job, run, journal);
  if (waiting && waiting->schema().empty())
    fail("there is nothing to preview, as no {} is waiting.", job.queue() != nullptr                   ? "task"
                                                              : job.extract.origin->files() != nullptr ? "file"
                                                                                                       : "message");

  std::vector<Preview> previews;
  const run::Reading reading = run::stoppable(
      {.job = job, .journal = journal, .run = run, .info = run::info_of(run, job), .feed = {waiting.get()}},
      environment.hand_back);
  for (run::Sample& sample : run::sample(reading, taps, most)) {
    hide_sensitive(job, taps[previews.size()], sample);
    previews.push_back({std::move(sample), taps[previews.size()].name});
  }
  return previews;
}

std::string previews_json(const std::vector<Preview>& previews) {
  std::vector<std::string> objects;
  for (const Preview& preview : previews) {
    const Json columns = array_of(preview.schema, [](const Column& column) {
      return Json{{"name", column.name}, {"type", name_of(column.type)}, {"sensitive", column.sensitive}};
    });
    // The records are spliced in, since parsing them would round their numbers.
    objects.push_back(fmt::format(R"({{"point":{},"columns":{},"rows":[{}],"more":{}}})", compact(preview.point),
                                  compact(columns), join(json_objects(preview.schema, preview.records), ","),
                                  preview.is_cut));
  }
  return fmt::format("[{}]\n", join(objects, ","));
}

}  // namespace sluice::ops
