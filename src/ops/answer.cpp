#include "ops/answer.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/text.h"
#include "connectors/arguments.h"
#include "connectors/queue/payloads.h"
#include "connectors/queue/queue_agent.h"
#include "connectors/record_template.h"
#include "job/wiring.h"
#include "ops/json_objects.h"
#include "record/batch_source.h"
#include "run/claimed_tasks.h"
#include "run/sample.h"

namespace sluice::ops {
namespace {

/// Not an Error, so that the steps on its way out do not add their names to it again.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string place_of(uint32_t line) { return fmt::format("record {}", line); }

/// Follows the members through the whole job. Its further extracts are not opened, but taken to have all that the
/// records lack.
void check_members(const job::Job& job, const connectors::TaskGroup& group) {
  if (!job.queue()->columns.empty()) return;
  std::vector<std::string> lacking = job.nodes[0].named_columns;
  std::ranges::copy(job.sensitive, std::back_inserter(lacking));
  std::erase_if(lacking, [&](const std::string& name) { return group.schema.find(name).has_value(); });
  const auto extracts = static_cast<size_t>(std::ranges::count_if(job.nodes, &job::Node::is_extract));
  if (lacking.empty() && extracts == 1) return;

  job::Wiring wiring(job, job.enabled_loads(), true, {.expressions = job::context_of(job, now())});
  wiring.give(0, group.schema);
  for (size_t node = 1; node < extracts; ++node) {
    Schema presumed = Schema::untyped(job.nodes[node].named_columns);
    for (const std::string& name : lacking) {
      if (!presumed.find(name)) presumed.add({.name = name, .type = Type::any});
    }
    wiring.give(node, job.extract_at(node).origin->known_columns().value_or(presumed));
  }
  for (const job::Wiring::Fault& fault : wiring.faults()) {
    if (names_column(lacking, fault.unknown_column())) throw UnknownColumn(fault.unknown_column(), fault.message);
    if (lacking.empty())
      fail<UnfitRecord>("{}: {}: {}", place_of(group.records.lines.front()), fault.label, fault.message);
  }
  wiring.check_sensitive();
}

run::Sample try_group(const job::Job& job, const connectors::TaskGroup& group) {
  const job::Load tap = job.collector->reply.value_or(job::Load{});
  BatchSource source(group.schema, {group.records}, place_of);
  run::Journal journal(job.name);
  store::RunRecord run{.job = job.name, .started = now()};
  const auto refuse = [](uint32_t line, const std::string& reason) {
    throw Refused(fmt::format("{}: {}", place_of(run::task_of(line)), reason));
  };
  const run::Reading reading{
      .job = job, .journal = journal, .run = run, .info = run::info_of(run, job), .feed = {&source, refuse}};
  try {
    check_members(job, group);
    return run::sample(reading, {&tap, 1}, SIZE_MAX).front();
  } catch (const Refused& refused) {
    throw UnfitRecord(refused.what());
  } catch (const UnknownColumn& error) {
    fail<UnfitRecord>("{} lacks the member {}.", place_of(group.records.lines.front()), quoted_value(error.column()));
  }
}

expr::Escape escape_for(const std::string& content_type) {
  const auto has = [&](std::string_view word) { return content_type.find(word) != std::string::npos; };
  if (has("json")) return expr::Escape::json;
  if (has("xml") || has("html")) return expr::Escape::html;
  return has("urlencoded") ? expr::Escape::url : expr::Escape::none;
}

}  // namespace

Answer answer(const job::Job& job, std::span<const store::NewTask> tasks, bool is_lone) {
  const job::Collector& collector = *job.collector;
  std::vector<store::Task> given;
  for (const store::NewTask& task : tasks) given.push_back({.payload = task.payload});
  // Records with the same members are tried together, so their replies must be put back in order.
  std::multimap<uint32_t, std::string> replies;
  for (const connectors::TaskGroup& group :
       connectors::decode_tasks(given, job.queue()->columns, job.loses_lines()).groups) {
    const run::Sample sample = try_group(job, group);
    if (!collector.reply || sample.records.rows() == 0) continue;
    std::vector<std::string> texts;
    if (collector.reply_body.empty()) {
      texts = json_objects(sample.schema, sample.records);
    } else {
      const connectors::RecordTemplate body(expr::Template(collector.reply_body), sample.schema,
                                            connectors::template_values(job.arguments));
      texts.push_back(body.render(sample.records, 0, escape_for(collector.reply_type)));
    }
    for (size_t row = 0; row < texts.size(); ++row)
      replies.emplace(job.loses_lines() ? 0 : sample.records.lines[row], std::move(texts[row]));
  }
  if (!collector.reply) return {};
  if (!collector.reply_body.empty()) return {collector.reply_type, replies.empty() ? "" : replies.begin()->second};

  std::vector<std::string> objects;
  for (auto& entry : replies) objects.push_back(std::move(entry.second));
  // The shape of a reply must not depend on the data.
  if (is_lone && !job.nodes[collector.reply->input.node].repeats_lines && !job.loses_lines())
    return {"application/json", objects.empty() ? "" : objects.front() + "\n"};
  return {"application/json", "[" + join(objects, ",") + "]\n"};
}

}  // namespace sluice::ops
