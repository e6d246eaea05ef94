#include "job/types.h"

#include "connectors/command/command_agent.h"
#include "connectors/files/files_agent.h"
#include "connectors/ftp/ftp_agent.h"
#include "connectors/http/http_agent.h"
#include "connectors/ldap/ldap_agent.h"
#include "connectors/queue/queue_agent.h"
#include "connectors/sftp/sftp_agent.h"
#include "connectors/smtp/smtp_agent.h"
#include "connectors/tables/table_agents.h"
#include "connectors/zone/subscriber_agent.h"
#include "connectors/zone/zone_agent.h"
#include "steps/decode.h"
#include "steps/encode.h"
#include "steps/exec.h"
#include "steps/record_steps.h"

namespace sluice::job {

const std::vector<connectors::AgentType>& agent_types() {
  static const std::vector types{connectors::files_type(),  connectors::sftp_type(),       connectors::ftp_type(),
                                 connectors::sqlite_type(), connectors::mysql_type(),      connectors::postgres_type(),
                                 connectors::http_type(),   connectors::ldap_type(),       connectors::command_type(),
                                 connectors::smtp_type(),   connectors::subscriber_type(), connectors::queue_type(),
                                 connectors::zone_type()};
  return types;
}

const std::vector<steps::StepType>& step_types() {
  static const std::vector types = [] {
    std::vector all = steps::record_step_types();
    all.insert(all.end(), {steps::decode_type(), steps::encode_type(), steps::exec_type()});
    return all;
  }();
  return types;
}

bool is_built_in(const connectors::AgentType& type) {
  return type.name == connectors::queue_agent_name || type.name == zone::zone_agent_name;
}

}  // namespace sluice::job
