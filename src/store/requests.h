#pragma once

#include <string>
#include <string_view>

#include "store/database.h"

/// What a job that takes records over HTTP asks of the store.
namespace sluice::store {

/// Notes a request that may be sent again. False if it has been noted before. Of two at once, the second waits for the
/// first.
bool note_request(sql::Connection& transaction, const std::string& job, std::string_view identity);

}  // namespace sluice::store
