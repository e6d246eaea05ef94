#pragma once

#include "run/triggered.h"

/// Realtime jobs that extract from a topic.
namespace sluice::run {

/// Whether it has new messages, or it is time to try again what its last run has left. It only reads.
bool is_topic_due(store::Database& store, const job::Job& job);

/// Makes one run, if that is due.
Found follow_topic(Turn& turn, const job::Job& job, const Occasion& occasion);

}  // namespace sluice::run
