#pragma once

#include "cli/command.h"

namespace sluice::cli {

Command agent_list_command();
Command agent_show_command();
Command agent_queue_command();
Command agent_log_command();
Command errors_command();

Command agent_enable_command();
Command agent_disable_command();
Command agent_sleep_command();
Command agent_wake_command();
Command agent_retry_command();
Command agent_purge_command();
Command agent_resync_command();

}  // namespace sluice::cli
