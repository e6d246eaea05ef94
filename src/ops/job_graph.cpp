#include "ops/job_graph.h"

#include <array>

#include "base/text.h"
#include "connectors/queue/queue_agent.h"
#include "job/read_zone.h"
#include "ops/json_parts.h"
#include "zone/config.h"

namespace sluice::ops {
namespace {

using Role = JobGraph::Box::Role;

struct Look {
  std::string_view role;
  std::string_view opening;
  std::string_view closing;
};

const Look& look_of(Role role) {
  static constexpr std::array<Look, 6> looks{{{"extract", "([", "])"},
                                              {"step", "[", "]"},
                                              {"load", "[(", ")]"},
                                              {"reply", "[/", "/]"},
                                              {"handler", "{{", "}}"},
                                              {"subscriber", "[[", "]]"}}};
  return looks.at(static_cast<size_t>(role));
}

/// Mermaid reads quotes, HTML, Markdown and its own entities in a label, so all but harmless characters become
/// entities.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_harmless = byte > 127 || std::isalnum(byte) != 0 ||
                             std::string_view(" _-.,:=()'/+!?").find(letter) != std::string_view::npos;
    safe += byte < ' ' ? " " : is_harmless ? std::string(1, letter) : fmt::format("#{};", byte);
  }
  return safe;
}

std::string describe_columns(const job::Inferred& records) {
  std::vector<std::string> parts;
  for (const Column& column : records.schema)
    parts.push_back(column.type == Type::any ? column.name : fmt::format("{} ({})", column.name, name_of(column.type)));
  if (records.is_open) parts.emplace_back("…");
  return join(parts);
}

std::string describe_source(const job::Job& job, size_t node) {
  if (node == 0 && job.kind == job::JobKind::action) return "parameters";
  if (node == 0 && job.queue() != nullptr)
    return (job.collector ? "HTTP, through queue " : "queue ") + job.queue()->queue;
  if (node == 0 && job::topic_of(job) != nullptr) return "topic " + job::topic_of(job)->topic;
  return job.extract_at(node).agent;
}

/// For the last box, which publishes to `topic`.
void add_subscribers(const zone::Config& config, const std::string& topic, JobGraph& graph) {
  const size_t load = graph.boxes.size() - 1;
  graph.boxes[load].detail = "topic " + topic;
  const auto add = [&](const std::string& name, const std::string& where) {
    graph.arrows.push_back({load, graph.boxes.size(), where, false, {.is_open = true}});
    graph.boxes.push_back({Role::subscriber, name});
  };
  for (const auto& [name, agent] : config.subscribers) {
    if (const zone::Subscription* subscription = agent.subscription_to(topic)) add(name, subscription->where);
  }
  for (const auto& [queue, consumed] : config.consumers) {
    if (consumed == topic) add(queue, {});
  }
}

}  // namespace

JobGraph graph_of(const job::Catalog& catalog, const job::Job& job) {
  JobGraph graph{.job = job.name};
  const auto outputs = job::inferred_outputs(job);
  const auto point_at_last = [&](job::Port from, const std::string& where, bool is_aside) {
    std::vector<std::string> parts{job.nodes[from.node].step.outputs[from.output].name, where};
    std::erase(parts, "");
    graph.arrows.push_back(
        {from.node, graph.boxes.size() - 1, join(parts, ": "), is_aside, outputs[from.node][from.output]});
  };
  for (size_t index = 0; index < job.nodes.size(); ++index) {
    const job::Node& node = job.nodes[index];
    graph.boxes.push_back({node.is_extract() ? Role::extract : Role::step, node.name.empty() ? node.label : node.name,
                           node.is_extract() ? describe_source(job, index) : node.type});
    for (size_t input = 0; input < node.inputs.size(); ++input)
      point_at_last(node.inputs[input], "", node.is_table(input));
  }
  for (const job::Load& load : job.loads) {
    graph.boxes.push_back({Role::load, load.name, load.agent, load.enabled});
    point_at_last(load.input, load.where, false);
    if (const auto* target = connectors::topic_of(load.destination.get()))
      add_subscribers(*catalog.zone, target->topic, graph);
  }
  if (job.collector && job.collector->reply) {
    graph.boxes.push_back({Role::reply, "reply"});
    point_at_last(job.collector->reply->input, job.collector->reply->where, false);
  }
  for (const auto& [name, handler] : catalog.handlers) {
    if (handler.handles != job.name) continue;
    std::vector<std::string> events;
    for (const store::Listener& listener : job.listeners) {
      if (listener.queue == handler.queue()->queue) events.push_back(listener.event);
    }
    graph.boxes.push_back({Role::handler, name, "on " + join(events), handler.enabled});
  }
  return graph;
}

std::string mermaid(const JobGraph& graph, bool with_columns) {
  std::string text = "flowchart LR\n";
  for (size_t index = 0; index < graph.boxes.size(); ++index) {
    const JobGraph::Box& box = graph.boxes[index];
    const Look& look = look_of(box.role);
    const bool has_detail = !box.detail.empty() && box.detail != box.name;
    text +=
        fmt::format("  n{}{}\"{}{}{}\"{}\n", index, look.opening, escaped(box.name),
                    has_detail ? "<br>" + escaped(box.detail) : "", box.enabled ? "" : "<br>(disabled)", look.closing);
  }
  for (const JobGraph::Arrow& arrow : graph.arrows) {
    const bool is_bytes = arrow.records.schema.is_bytes();
    std::vector<std::string> lines{escaped(arrow.label), is_bytes       ? "bytes"
                                                         : with_columns ? escaped(describe_columns(arrow.records))
                                                                        : ""};
    std::erase(lines, "");
    text += fmt::format("  n{} {}{} n{}\n", arrow.from, arrow.is_aside ? "-.->" : "-->",
                        lines.empty() ? "" : fmt::format("|\"{}\"|", join(lines, "<br>")), arrow.to);
  }
  return text;
}

std::string graph_json(const JobGraph& graph) {
  const auto box_json = [](const JobGraph::Box& box) {
    return Json{{"role", look_of(box.role).role},
                {"name", box.name},
                {"detail", or_null(box.detail)},
                {"enabled", box.enabled}};
  };
  const auto column_json = [](const Column& column) {
    return Json{{"name", column.name}, {"type", name_of(column.type)}};
  };
  const auto arrow_json = [&](const JobGraph::Arrow& arrow) {
    const bool is_bytes = arrow.records.schema.is_bytes();
    return Json{{"from", arrow.from},
                {"to", arrow.to},
                {"label", or_null(arrow.label)},
                {"carries", is_bytes         ? "bytes"
                            : arrow.is_aside ? "table"
                                             : "records"},
                {"columns", array_of(is_bytes ? Schema() : arrow.records.schema, column_json)},
                {"more_columns", arrow.records.is_open}};
  };
  return line(
      {{"job", graph.job}, {"nodes", array_of(graph.boxes, box_json)}, {"edges", array_of(graph.arrows, arrow_json)}});
}

}  // namespace sluice::ops
