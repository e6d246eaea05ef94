#include "zone/push_language.h"

#include "zone/agents.h"
#include "zone/packets.h"

namespace sluice::zone {

std::optional<PushRoute> push_route(const Config& config, const Subscriber& agent) {
  if (agent.speaks_sif() || agent.mode != Mode::push) return std::nullopt;
  return PushRoute{.max_buffer = static_cast<size_t>(agent.max_buffer),
                   .gzip = agent.gzip,
                   .language = plain_language(config, agent)};
}

}  // namespace sluice::zone
