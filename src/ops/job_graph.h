#pragma once

#include <string>
#include <vector>

#include "job/catalog.h"
#include "job/infer_columns.h"

namespace sluice::ops {

/// A job as boxes and arrows.
struct JobGraph {
  struct Box {
    enum class Role { extract, step, load, reply, handler, subscriber };

    Role role = Role::step;
    std::string name;
    /// A step's type, a topic, or else its agent.
    std::string detail;
    bool enabled = true;
  };

  struct Arrow {
    size_t from = 0;
    size_t to = 0;
    /// The output's name, and a load's `where`.
    std::string label;
    /// It carries a table to look in, and not the records that flow.
    bool is_aside = false;

    job::Inferred records;
  };

  std::string job;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
};

JobGraph graph_of(const job::Catalog& catalog, const job::Job& job);

/// With `with_columns`, each arrow also says what is known of its columns.
std::string mermaid(const JobGraph& graph, bool with_columns);
std::string graph_json(const JobGraph& graph);

}  // namespace sluice::ops
