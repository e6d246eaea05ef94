#pragma once

#include <array>
#include <string>
#include <string_view>

#include "zone/config.h"
#include "zone/sif/fault.h"

/// SIF's seven rights, as an agent's config gives them.
namespace sluice::zone::sif {

enum class Right { provide, subscribe, add, change, remove, request, respond };

struct RightFacts {
  Right right;
  /// As in "SIF_ProvideAccess" and "SIF_ProvideObjects".
  std::string_view name;
  /// The key of the config that gives it.
  std::string_view key;
  Code if_denied;
  /// For a name that no object can have.
  Code if_bad;
};

/// In the order of `Right`, which is also SIF's.
constexpr std::array<RightFacts, 7> all_rights{{
    {Right::provide, "Provide", "provide", may_not_provide, bad_provided_object},
    {Right::subscribe, "Subscribe", "subscribe", may_not_subscribe, bad_subscribed_object},
    {Right::add, "PublishAdd", "publish", may_not_add, bad_event},
    {Right::change, "PublishChange", "publish", may_not_change, bad_event},
    {Right::remove, "PublishDelete", "publish", may_not_delete, bad_event},
    {Right::request, "Request", "request", may_not_request, bad_requested_object},
    {Right::respond, "Respond", "respond", may_not_respond, bad_requested_object},
}};

inline const RightFacts& facts_of(Right right) { return all_rights.at(static_cast<size_t>(right)); }
inline Right right_to_publish(Op op) { return static_cast<Right>(static_cast<int>(Right::add) + static_cast<int>(op)); }

bool has_right(const Subscriber& agent, Right right, const std::string& topic);
/// Throws a Fault unless it has.
void require(const Subscriber& agent, Right right, const std::string& topic);

}  // namespace sluice::zone::sif
