#include "job/wiring.h"

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "job/read_zone.h"
#include "steps/columns.h"

namespace sluice::job {
namespace {

void check_form(const Node& node, size_t input, const Schema& schema) {
  const bool takes_bytes = node.step.takes_bytes && !node.is_table(input);
  if (schema.is_bytes() && !takes_bytes) fail("it takes records, and is given bytes. Put a `decode` step before it.");
  if (!schema.is_bytes() && takes_bytes)
    fail("it takes bytes, and is given records. Give the extract `format = \"bytes\"`, or name a `column` to decode.");
}

/// Rejects that only a disabled load would get must still be reported as such.
bool is_dealt_with(const Job& job, Port port) {
  if (!job.nodes[port.node].step.outputs[port.output].has_rejects) return job.is_read(port);
  return std::ranges::any_of(job.loads, [&](const Load& load) { return load.enabled && load.input == port; }) ||
         std::ranges::any_of(job.nodes, [&](const Node& node) { return std::ranges::count(node.inputs, port) != 0; }) ||
         (job.collector && job.collector->reply && job.collector->reply->input == port);
}

/// In a delta, a record that an earlier step drops goes on as a delete too.
bool may_get_deletes(const Job& job, size_t node) {
  const auto withdraws = [&](const Node& other) { return other.is_on_main_line && other.step.filters; };
  return !job.extract.delete_when.empty() || topic_of(job) != nullptr ||
         (job.queue() == nullptr && std::ranges::any_of(std::span(job.nodes).first(node), withdraws));
}

}  // namespace

Wiring::Wiring(const Job& job, std::vector<const Load*> loads, bool with_leaves, steps::Context context)
    : job_(job),
      loads_(std::move(loads)),
      context_(std::move(context)),
      nodes_(job.nodes.size()),
      outlets_(loads_.size()),
      was_load_tried_(loads_.size()) {
  for (const Load* load : loads_) nodes_[load->input.node].is_needed = true;
  for (size_t index = nodes_.size(); index-- > 0;) {
    bool is_leaf = with_leaves;
    for (size_t output = 0; output < job.nodes[index].step.outputs.size(); ++output)
      is_leaf = is_leaf && !job.is_read({index, output});
    nodes_[index].is_needed |= is_leaf;
    for (const Port input : job.nodes[index].inputs) nodes_[input.node].is_needed |= nodes_[index].is_needed;
  }
}

const Schema* Wiring::schema(Port port) const {
  const std::vector<Schema>& outputs = nodes_[port.node].outputs;
  return outputs.empty() ? nullptr : &outputs[port.output];
}

steps::Context Wiring::context_for(size_t node) const {
  const Node& own = job_.nodes[node];
  steps::Context context = context_;
  context.name = own.name.empty() ? own.label : own.name;
  for (size_t output = 0; output < own.step.outputs.size(); ++output) {
    // A preview may look at an output that the job itself does not read.
    const Port port{node, output};
    context.is_read.push_back(is_dealt_with(job_, port) || std::ranges::count(loads_, port, &Load::input) != 0);
  }
  context.spares = !job_.key.empty();
  context.withdraws = context.spares && own.is_on_main_line && job_.extract.coverage == Coverage::delta;
  context.has_tasks = own.is_on_main_line && job_.queue() != nullptr;
  if (context.withdraws && may_get_deletes(job_, node)) context.key_of_deletes = job_.key;
  const auto labelled = [&own](const auto& report) {
    return [&own, report](uint32_t line, const std::string& reason) { report(line, own.label + ": " + reason); };
  };
  context.reports.reject = labelled(context_.reports.reject);
  context.reports.warn = labelled(context_.reports.warn);
  context.reports.log = [&own, log = context_.reports.log](const std::string& message) {
    log(own.label + ": " + message);
  };
  return context;
}

bool Wiring::attempt(Fault fault, const std::function<void()>& bind) {
  try {
    bind();
    return true;
  } catch (const Error& error) {
    fault.message = error.what();
    if (const auto* unknown = dynamic_cast<const UnknownColumn*>(&error)) fault.unknown_columns = unknown->columns();
    if (const auto* unknown = dynamic_cast<const steps::UnknownInputColumn*>(&error))
      fault.nodes = {fault.nodes[unknown->input()]};
    faults_.push_back(std::move(fault));
    return false;
  }
}

void Wiring::set_outputs(size_t node, std::vector<Schema> outputs) {
  for (Schema& schema : outputs) schema.mark_sensitive(job_.sensitive);
  nodes_[node].outputs = std::move(outputs);
}

void Wiring::give(size_t node, Schema columns) {
  const Node& own = job_.nodes[node];
  if (own.is_extract()) {
    columns.mark_sensitive(job_.sensitive);
    attempt({.label = own.label, .location = own.location, .nodes = {node}}, [&] {
      nodes_[node].step = bind_inlet(job_.extract_at(node), columns, context_for(node));
      set_outputs(node, nodes_[node].step->outputs());
    });
  } else {
    set_outputs(node, {std::move(columns)});
  }
  for (size_t index = node + 1; index < nodes_.size(); ++index) bind_step(index);
  for (size_t index = 0; index < loads_.size(); ++index) bind_load(index);
}

void Wiring::bind_step(size_t index) {
  const Node& node = job_.nodes[index];
  Bound& bound = nodes_[index];
  const auto is_known = [&](Port input) { return schema(input) != nullptr; };
  if (node.is_extract() || !bound.is_needed || bound.was_tried || !std::ranges::all_of(node.inputs, is_known)) return;
  bound.was_tried = true;
  Fault fault{.label = node.label, .location = node.location};
  std::vector<Schema> inputs;
  for (const Port input : node.inputs) {
    inputs.push_back(*schema(input));
    fault.nodes.push_back(input.node);
    bound.is_past_fault |= nodes_[input.node].is_past_fault;
  }
  // Which input is to give a column depends on what each really has.
  if (inputs.size() > 1 && bound.is_past_fault) return;
  const auto bind = [&] {
    for (size_t input = 0; input < inputs.size(); ++input) check_form(node, input, inputs[input]);
    bound.step = node.step.bind(inputs, context_for(index));
    set_outputs(index, bound.step->outputs());
  };
  while (!attempt(fault, bind) && looks_past_faults_ && inputs.size() == 1 &&
         presume_unknown_columns(faults_.back(), inputs[0])) {
    bound.is_past_fault = true;
  }
}

void Wiring::bind_load(size_t index) {
  const Load& load = *loads_[index];
  const Schema* input = schema(load.input);
  if (input == nullptr || was_load_tried_[index]) return;
  was_load_tried_[index] = true;
  attempt({.label = load.label(), .location = load.location, .nodes = {load.input.node}},
          [&] { outlets_[index] = bind_outlet(job_, load, *input, context_for(load.input.node)); });
}

std::vector<std::string> Wiring::sensitive_columns() const {
  std::vector<std::string> names;
  std::set<std::string> folded;
  for (const Bound& node : nodes_) {
    for (const Schema& schema : node.outputs) {
      for (const Column& column : schema) {
        if (column.sensitive && folded.insert(fold_name(column.name)).second) names.push_back(column.name);
      }
    }
  }
  return names;
}

void Wiring::check_sensitive() const {
  const auto is_unknown = [](const Bound& node) { return node.outputs.empty(); };
  if (job_.sensitive.empty() || std::ranges::any_of(nodes_, is_unknown)) return;
  const std::vector<std::string> found = sensitive_columns();
  for (const std::string& name : job_.sensitive) {
    if (!names_column(found, name)) within("`sensitive`", [&] { return nodes_.back().outputs[0].index_of(name); });
  }
}

bool presume_unknown_columns(const Wiring::Fault& fault, Schema& columns) {
  const size_t before = columns.size();
  for (const std::string& name : fault.unknown_columns) {
    if (columns.size() < limits::columns && !columns.find(name)) columns.add({.name = name, .type = Type::any});
  }
  return columns.size() > before;
}

}  // namespace sluice::job
