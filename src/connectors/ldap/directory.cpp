#include "connectors/ldap/directory.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "connectors/ldap/forms.h"

namespace sluice::connectors::ldap {
namespace {

constexpr std::string_view range_mark = ";range=";

/// The names in `( 2.5.4.4 NAME ( 'sn' 'surname' ) …`.
Values names_in(std::string_view definition) {
  const size_t start = definition.find(" NAME ");
  if (start == std::string_view::npos) return {};
  const Values pieces = split(definition.substr(start), '\'');
  Values names;
  for (size_t index = 1; index < pieces.size() && (index == 1 || trim(pieces[index - 1]).empty()); index += 2)
    names.push_back(pieces[index]);
  return names;
}

/// slapd serves these, but leaves them out of the schema that it publishes.
bool is_unpublished(const std::string& folded) { return folded == "entrycsn" || folded == "contextcsn"; }

}  // namespace

Directory::Directory(const Server& server, const std::stop_token& stop) : server_(server), connection_(server, stop) {
  const Request request{.attributes = {"supportedCapabilities", "namingContexts", "subschemaSubentry"}};
  std::vector<Reply> replies = connection_.exchange({&request, 1});
  if (!replies[0].entries.empty()) root_ = std::move(replies[0].entries[0]);
  is_active_directory_ = std::ranges::count(root_.values("supportedCapabilities"), "1.2.840.113556.1.4.800") != 0;
}

void Directory::check_attributes(std::span<const std::string> names) {
  const Request request{
      .dn = root_.first("subschemaSubentry"), .filter = "(objectClass=subschema)", .attributes = {"attributeTypes"}};
  const Reply reply = std::move(exchange({&request, 1})[0]);
  if (reply.entries.empty()) return;
  std::map<std::string, std::string> usual_names;
  Values known;
  for (const std::string& definition : reply.entries[0].values("attributeTypes")) {
    const Values aliases = names_in(definition);
    for (const std::string& alias : aliases) usual_names[ascii_lower(alias)] = aliases[0];
    if (!aliases.empty()) known.push_back(aliases[0]);
  }
  for (const std::string& written : names) {
    const std::string name = written.substr(0, written.find(';'));
    if (known.empty() || is_unpublished(ascii_lower(name))) continue;
    const auto usual = usual_names.find(ascii_lower(name));
    if (usual == usual_names.end())
      fail("{}: its schema has no attribute \"{}\".{}", server_.label, name, suggest(name, known));
    if (ascii_lower(usual->second) != usual->first)
      fail("{}: it calls the attribute \"{}\" by the name \"{}\". Write that.", server_.label, name, usual->second);
  }
}

std::vector<Reply> Directory::exchange(std::span<const Request> requests) {
  std::vector<Reply> replies = connection_.exchange(requests);
  for (Reply& reply : replies) {
    for (Entry& entry : reply.entries) read_ranges(entry);
  }
  return replies;
}

void Directory::read_ranges(Entry& entry) {
  const auto is_ranged = [](const auto& attribute) { return attribute.first.find(range_mark) != std::string::npos; };
  for (auto found = std::ranges::find_if(entry.attributes, is_ranged); found != entry.attributes.end();
       found = std::ranges::find_if(entry.attributes, is_ranged)) {
    auto part = entry.attributes.extract(found);
    const std::string name = part.key().substr(0, part.key().find(range_mark));
    entry.attributes[name] =
        part.key().ends_with('*') ? std::move(part.mapped()) : read_rest(entry.dn, name, std::move(part.mapped()));
  }
}

/// Each range starts with the last value of the one before. If that has moved, some value would be missed.
Values Directory::read_rest(const std::string& dn, const std::string& name, Values values) {
  while (!values.empty()) {
    const std::string from = fmt::format("{}{}{}-", name, range_mark, values.size() - 1);
    const Request request{.dn = dn, .attributes = {from + '*'}};
    Reply reply = std::move(connection_.exchange({&request, 1})[0]);
    if (!reply.succeeded()) fail("{}: cannot read all values of {}: {}", server_.label, name, reply.complaint);
    if (reply.entries.empty()) break;
    const auto part = reply.entries[0].attributes.lower_bound(from);
    if (part == reply.entries[0].attributes.end() || !part->first.starts_with(from)) break;
    const bool is_last = part->first.ends_with('*');
    if (part->second.size() < (is_last ? 1U : 2U) || part->second[0] != values.back()) break;
    std::move(part->second.begin() + 1, part->second.end(), std::back_inserter(values));
    if (is_last) return values;
  }
  fail("{}: the values of {} in an entry changed while they were read, so some may be missing. Try again",
       server_.label, name);
}

std::vector<std::vector<Entry>> Directory::search(std::span<const Request> requests) {
  std::vector<std::vector<Entry>> found;
  for (Reply& reply : exchange(requests)) {
    if (!reply.succeeded() && reply.code != Code::no_such_entry && reply.code != Code::invalid_dn)
      fail("{}: a search failed: {}", server_.label, reply.complaint);
    found.push_back(std::move(reply.entries));
  }
  return found;
}

std::optional<Entry> Directory::read(const std::string& dn, const Values& attributes, const std::string& filter) {
  const Request request{.dn = dn, .filter = filter, .attributes = attributes};
  std::vector<Entry> found = std::move(search({&request, 1})[0]);
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

void Directory::require(const Dn& dn) {
  if (!read(dn.text(), {})) fail("{}: {} does not exist, or the agent may not see it", server_.label, dn.text());
}

std::string Directory::id_of(const Entry& entry) const {
  const std::string id = entry.first(id_attribute());
  return id.empty() ? id : to_text(id, is_active_directory_ ? Form::guid : Form::text);
}

std::optional<Entry> Directory::find_by_id(const std::string& id, const Dn& near, const Values& attributes) {
  Dn top;
  for (const std::string& text : root_.values("namingContexts")) {
    const Dn context = Dn::parse(text).value_or(Dn());
    if (near.is_within(context) && context.is_within(top)) top = context;
  }
  const std::string bytes = from_text(id, is_active_directory_ ? Form::guid : Form::text);
  const Request request{.dn = top.text().empty() ? near.text() : top.text(),
                        .scope = Scope::sub,
                        .filter = fmt::format("({}={})", id_attribute(), escape_for_filter(bytes)),
                        .attributes = attributes};
  std::vector<Entry> found = std::move(search({&request, 1})[0]);
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

bool Directory::is_partition(const std::string& dn) const {
  const auto is_it = [referred = Dn::parse(dn)](const std::string& context) { return referred == Dn::parse(context); };
  return is_active_directory_ && std::ranges::any_of(root_.values("namingContexts"), is_it);
}

PagedSearch::PagedSearch(Directory& directory, Request request, bool ignores_referrals)
    : directory_(directory), request_(std::move(request)), ignores_referrals_(ignores_referrals) {
  request_.page_size = directory.server().page_size;
}

std::optional<std::vector<Entry>> PagedSearch::next() {
  if (has_ended_) return {};
  Reply reply = std::move(directory_.exchange({&request_, 1})[0]);
  const std::string& label = directory_.server().label;
  if (reply.code == Code::size_limit || reply.code == Code::administrative_limit) {
    fail<LimitExceeded>("{}: the search of {} is incomplete. Raise the server's limits for this account; {}", label,
                        request_.dn, reply.complaint);
  }
  if (!reply.succeeded()) fail("{}: the search of {} failed: {}", label, request_.dn, reply.complaint);
  for (const std::string& branch : reply.referred) {
    if (ignores_referrals_ || directory_.is_partition(branch)) continue;
    fail(
        "{}: the search of {} is incomplete, since a referral leaves {} to another server. Choose a `base` beside "
        "it, or set `referrals = \"ignore\"`",
        label, request_.dn, branch.empty() ? "a branch" : quoted_value(branch));
  }
  request_.cookie = std::move(reply.cookie);
  has_ended_ = request_.cookie.empty();
  return std::move(reply.entries);
}

}  // namespace sluice::connectors::ldap
