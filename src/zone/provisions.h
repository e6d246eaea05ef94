#pragma once

#include <set>
#include <string>

#include "store/database.h"
#include "zone/config.h"

/// What SIF agents take up at run time. A provision counts only while the config gives the right to it.
namespace sluice::zone {

struct Provisions {
  std::set<std::string> provides;
  std::set<std::string> subscribes;
};

/// Those of any other agent are as the config lists them.
Provisions provisions_of(sql::Connection& connection, const Subscriber& agent);

/// Replaces them. Throws Refused if the agent lacks a right, or another provides one of the topics. Events that are
/// queued stay so. To change only some, call `lock_agent` before reading the rest.
void set_provisions(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                    const Provisions& provisions);

void end_provisions(sql::Connection& transaction, const std::string& agent);

/// Null if there is none.
const Subscriber* provider_of(sql::Connection& connection, const Config& config, const std::string& topic);

}  // namespace sluice::zone
