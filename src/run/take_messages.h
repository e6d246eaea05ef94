#pragma once

#include <memory>

#include "run/occasion.h"

/// Jobs that extract from a topic.
namespace sluice::run {

Result take_messages(Turn& turn, const job::Job& job, const Occasion& occasion);

/// For a job with a key. Until a first record comes, its columns are not known, and there is nothing to compare.
bool awaits_first_record(store::Database& store, const job::Job& job);

/// For the transaction that holds or clears the changes of a job with a key. From then on the store has them, so any
/// messages that they came from leave the job's queue.
void consume_messages(const store::Fenced& transaction, const store::RunRecord& run);

/// What the next run would read. It has no columns if there is nothing to tell them by.
std::unique_ptr<Source> peek_at_messages(store::Database& store, const job::Job& job, const store::RunRecord& run);

}  // namespace sluice::run
