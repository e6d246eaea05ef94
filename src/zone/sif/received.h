#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zone/sif/protocol.h"
#include "zone/sif/xml.h"

namespace sluice::zone::sif {

/// A message from an agent.
struct Received {
  /// Throws a Fault. The members then have as much as could be read, which is what the answer needs.
  void read(std::string_view bytes);

  /// Like "SIF_Event".
  [[nodiscard]] const Element& body() const { return document.root.children.front(); }
  /// Throws a Fault if it has several.
  [[nodiscard]] const std::string& only_context() const;

  /// The SIF_Ack for it, around a SIF_Status or SIF_Error. It is in the message's own version, unless one is given.
  [[nodiscard]] std::string ack(const Config& config, std::string_view outcome, const std::string& version = {}) const;

  Document document;
  Dialect dialect;
  std::string id;
  std::string source_id;
  std::string destination;
  std::vector<std::string> contexts;
  Security security;
};

/// What an agent's SIF_Ack says.
struct AgentAck {
  /// Throws a Fault.
  explicit AgentAck(const Element& ack);

  [[nodiscard]] bool asks_for_it_again() const {
    return error ? error->category == transport_category : status == Status::sleeping;
  }
  /// For the log. An agent's own words may quote a record, so they are left out.
  [[nodiscard]] std::string summary() const;

  std::string source_id;
  std::string id;
  Status status = Status::success;
  std::optional<Code> error;
};

}  // namespace sluice::zone::sif
