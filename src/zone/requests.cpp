#include "zone/requests.h"

#include "base/text.h"
#include "formats/encoder.h"
#include "store/statements.h"
#include "zone/agent_log.h"
#include "zone/change_json.h"
#include "zone/publish.h"
#include "zone/spans.h"

namespace sluice::zone {
namespace {

constexpr std::string_view request_columns =
    "name, own_id, requester, responder, topic, opaque, next_packet, expires_at, notes";

std::vector<Request> select_requests(sql::Connection& connection, std::string_view rest, sql::Params params) {
  return store::select(connection, fmt::format("SELECT {} FROM sluice_open_requests {}", request_columns, rest), params,
                       [](store::Cursor& row) {
                         return Request{row.text(),         row.text(),    row.text(),    row.text(), row.text(),
                                        row.integer() != 0, row.integer(), row.instant(), row.text()};
                       });
}

}  // namespace

std::optional<Request> find_request(sql::Connection& connection, const std::string& reference) {
  return store::first_of(select_requests(connection, "WHERE name = ?", {reference}));
}

std::vector<Request> list_requests(sql::Connection& connection, const std::string& agent) {
  if (agent.empty()) return select_requests(connection, "ORDER BY expires_at", {});
  return select_requests(connection, "WHERE requester = ? OR responder = ? ORDER BY expires_at", {agent, agent});
}

void save_request(sql::Connection& transaction, const Request& request) {
  store::replace_row(
      transaction, "sluice_open_requests", request_columns,
      {request.reference, request.id, request.requester, request.responder, request.topic, request.is_opaque,
       request.next_packet, store::stored(request.expires), sql::Param::blob(request.notes)});
}

bool close_request(sql::Connection& transaction, const std::string& reference) {
  lock_zone(transaction);
  return transaction.execute("DELETE FROM sluice_open_requests WHERE name = ?", {reference}) != 0;
}

std::string response_json(const Request& request, std::string_view from, bool more_packets, std::string_view object) {
  std::string json;
  append_with_members(
      json,
      fmt::format(R"("kind":"response","from":{},"request_id":{},"packet":{},"more_packets":{})",
                  formats::json_string(from), request.id.empty() ? request.reference : formats::json_string(request.id),
                  request.next_packet, more_packets),
      object);
  return json;
}

bool has_expired_requests(sql::Connection& connection) {
  return store::scalar(connection, fmt::format("SELECT 1 FROM sluice_open_requests WHERE expires_at <= {} LIMIT 1",
                                               store::clock_sql(connection))) != 0;
}

size_t expire_requests(sql::Connection& transaction, const Config& config,
                       const std::function<void(const Request&)>& tell) {
  lock_zone(transaction);
  const std::vector<Request> expired =
      select_requests(transaction, "WHERE expires_at <= ? ORDER BY expires_at LIMIT 100",
                      {store::stored(store::read_clock(transaction))});
  for (const Request& request : expired) {
    close_request(transaction, request.reference);
    write_log(transaction, request.responder, log::Level::error,
              fmt::format("request {} of {} for {} has expired before packet {}", request.reference, request.requester,
                          request.topic, request.next_packet));
    if (request.is_opaque) {
      tell(request);
      continue;
    }
    publish_as_zone(
        transaction, config,
        {.kind = MessageKind::response,
         .topic = request.topic,
         .text = response_json(request, config.source_id(), false, R"({"error":"the request has expired"})"),
         .to = request.requester});
  }
  return expired.size();
}

}  // namespace sluice::zone
