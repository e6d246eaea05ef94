#pragma once

#include <string>
#include <vector>

#include "connectors/http/load_settings.h"
#include "record/sink.h"

namespace sluice::connectors::http {

/// What a 2xx reply to `records` records says of each, as the request's `expect` reads it. Their `row` is not set.
/// `sent` is the body of one of them.
std::vector<Verdict> judge_success(const RequestSettings& request, std::string_view sent, const net::ClientReply& reply,
                                   size_t records);

/// One for each record; "" where the reply has none that can be used.
std::vector<std::string> ids_in(const ReplyPlace& place, const net::ClientReply& reply, size_t records);

/// Throws if what a `find` has found belongs to another record than the one with these values for its `owner`.
void check_owner(const RequestSettings& find, const net::ClientReply& reply, const std::vector<std::string>& own);

/// The id of the one thing in the reply to a `find`, if it has exactly these values for its `owner`; or "".
std::string id_of_owner(const RequestSettings& find, const net::ClientReply& reply,
                        const std::vector<std::string>& own);

/// ": " and the start of the reply's body, if it has one.
std::string words_of(const net::ClientReply& reply);

}  // namespace sluice::connectors::http
