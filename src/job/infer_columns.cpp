#include "job/infer_columns.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "job/wiring.h"

namespace sluice::job {
namespace {

/// A source whose columns only the data can tell starts with none, and is granted each that turns out to be needed.
/// A column that is still missing once every such source before it has it will be missing whatever the data.
class Inference {
 public:
  explicit Inference(Job& job) : job_(job), is_open_(job.nodes.size()), granted_(job.nodes.size()) {
    for (const Load& load : job.loads) loads_.push_back(&load);
    if (job.collector && job.collector->reply) loads_.push_back(&*job.collector->reply);
  }

  void run(config::Section& section) {
    std::unique_ptr<Wiring> wiring = wire(Reach::past_faults);
    while (grant_any(wiring->faults())) wiring = wire(Reach::past_faults);
    if (!wiring->faults().empty()) wiring = wire();
    for (const Wiring::Fault& fault : wiring->faults())
      section.context().problems.add(fault.location, fault.label + ": " + fault.message);
    if (std::ranges::count(is_open_, true) == 0) section.attempt("sensitive", [&] { wiring->check_sensitive(); });
    job_.derived_from_sensitive = wiring->sensitive_columns();
    std::erase_if(job_.derived_from_sensitive,
                  [&](const std::string& name) { return names_column(job_.sensitive, name); });
  }

  /// A step passes on the columns that nobody has named if it would pass on one more.
  std::vector<std::vector<Inferred>> outputs() {
    const std::string stranger = "\n a column that nobody has named";
    for (Node& node : job_.nodes) node.named_columns.push_back(stranger);
    const std::unique_ptr<Wiring> probed = wire();
    for (Node& node : job_.nodes) node.named_columns.pop_back();
    const std::unique_ptr<Wiring> wiring = wire();
    std::vector<std::vector<Inferred>> all(job_.nodes.size());
    for (size_t node = 0; node < all.size(); ++node) {
      for (size_t output = 0; output < job_.nodes[node].step.outputs.size(); ++output) {
        const Schema* known = wiring->schema({node, output});
        const Schema* wider = probed->schema({node, output});
        all[node].push_back(
            {known == nullptr ? Schema() : *known, wider == nullptr || wider->find(stranger).has_value()});
      }
    }
    return all;
  }

 private:
  enum class Reach { up_to_faults, past_faults };

  std::unique_ptr<Wiring> wire(Reach reach = Reach::up_to_faults) {
    auto wiring = std::make_unique<Wiring>(job_, loads_, true, steps::Context{.expressions = context_of(job_, {})});
    if (reach == Reach::past_faults) wiring->look_past_faults();
    for (size_t index = 0; index < job_.nodes.size(); ++index) {
      const Node& node = job_.nodes[index];
      const auto known = node.is_extract() ? job_.extract_at(index).origin->known_columns() : std::nullopt;
      const bool is_late = wiring->step(index) != nullptr && wiring->schema({index}) == nullptr;
      if (!node.is_extract() && !is_late) continue;
      is_open_[index] = !known;
      wiring->give(index, known ? *known : Schema::untyped(node.named_columns));
    }
    return wiring;
  }

  /// Several faults may lack one column, and it must not go to a second source before the first has been tried.
  bool grant_any(const std::vector<Wiring::Fault>& faults) {
    std::set<std::string> granted;
    for (const Wiring::Fault& fault : faults) {
      for (const std::string& column : fault.unknown_columns) {
        std::vector<bool> is_visited(job_.nodes.size());
        const auto grants = [&](size_t node) { return grant(node, column, is_visited); };
        if (!column.empty() && !granted.contains(fold_name(column)) && std::ranges::any_of(fault.nodes, grants))
          granted.insert(fold_name(column));
      }
    }
    return !granted.empty();
  }

  bool grant(size_t index, const std::string& column, std::vector<bool>& is_visited) {
    Node& node = job_.nodes[index];
    if (is_visited[index]) return false;
    is_visited[index] = true;
    if (!is_open_[index])
      return std::ranges::any_of(node.inputs, [&](Port input) { return grant(input.node, column, is_visited); });
    if (!granted_[index].insert(fold_name(column)).second) return false;
    node.named_columns.push_back(column);
    return true;
  }

  Job& job_;
  std::vector<const Load*> loads_;
  std::vector<bool> is_open_;
  /// By node: the folded names of its `named_columns`.
  std::vector<std::set<std::string>> granted_;
};

}  // namespace

void infer_columns(Job& job, config::Section& section) {
  section.attempt({}, [&] { Inference(job).run(section); });
}

std::vector<std::vector<Inferred>> inferred_outputs(Job job) { return Inference(job).outputs(); }

}  // namespace sluice::job
