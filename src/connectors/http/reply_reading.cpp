#include "connectors/http/reply_reading.h"

#include "connectors/http/json_page.h"
#include "formats/unicode.h"

namespace sluice::connectors::http {

std::vector<Verdict> judge_success(const RequestSettings& request, std::string_view sent, const net::ClientReply& reply,
                                   size_t records) {
  const auto all_unknown = [&](const std::string& why) {
    return std::vector(records, Verdict{.outcome = Outcome::unknown, .reason = reply.summary() + ", but " + why});
  };
  if (reply.status == 207 && request.expect.empty()) return all_unknown("only `expect` can tell which records it took");
  const std::string sign = request.expect.empty() ? sign_of_failure(reply.body) : "";
  // A service may echo a record that has a member of that name.
  if (!sign.empty() && sent.find('"' + sign + '"') == std::string_view::npos)
    return all_unknown(fmt::format("its `{}` reports a failure (if it does not, set `expect`)", sign));
  std::vector verdicts(records, Verdict{.outcome = Outcome::accepted});
  for (const auto& [place, wanted] : request.expect) {
    std::vector<std::string> values;
    try {
      values = place.values_in(reply);
    } catch (const Error& error) {
      return all_unknown(error.what());
    }
    if (place.has_star() && values.size() != records)
      return all_unknown(place.written() + " lacks a value for each record");
    for (size_t index = 0; index < records; ++index) {
      const std::string& value = values[place.has_star() ? index : 0];
      if (value == wanted) continue;
      // With no value, or one for a whole batch, nothing says that this record was left out.
      const bool is_clear = !value.empty() && (place.has_star() || records == 1);
      verdicts[index] = {.outcome = is_clear ? Outcome::rejected : Outcome::unknown,
                         .reason = fmt::format("{}, but {} is not {}", reply.summary(), place.written(), wanted)};
    }
  }
  return verdicts;
}

std::vector<std::string> ids_in(const ReplyPlace& place, const net::ClientReply& reply, size_t records) {
  constexpr size_t most_id_bytes = 1024;
  std::vector<std::string> ids;
  try {
    ids = place.values_in(reply);
  } catch (const Error&) {
    ids.clear();
  }
  if (ids.size() != records) ids.assign(records, "");
  for (std::string& id : ids) {
    if (id.size() > most_id_bytes || formats::find_invalid_utf8(id)) id.clear();
  }
  return ids;
}

void check_owner(const RequestSettings& find, const net::ClientReply& reply, const std::vector<std::string>& own) {
  for (size_t index = 0; index < own.size(); ++index) {
    const ReplyPlace& place = find.owner[index].first;
    for (const std::string& value : place.values_in(reply)) {
      if (!value.empty() && value != own[index])
        fail("what it found belongs to another record, by {}", place.written());
    }
  }
}

std::string id_of_owner(const RequestSettings& find, const net::ClientReply& reply,
                        const std::vector<std::string>& own) {
  try {
    for (size_t index = 0; index < own.size(); ++index) {
      if (own[index].empty() || find.owner[index].first.values_in(reply) != std::vector{own[index]}) return {};
    }
  } catch (const Error&) {
    return {};
  }
  return ids_in(*find.id, reply, 1)[0];
}

std::string words_of(const net::ClientReply& reply) {
  const std::string excerpt = reply.status / 100 == 3 ? "" : reply.excerpt();
  return excerpt.empty() ? "" : ": " + excerpt;
}

}  // namespace sluice::connectors::http
