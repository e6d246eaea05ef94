#include "connectors/http/load_settings.h"

#include "connectors/arguments.h"
#include "connectors/http/patterns.h"
#include "connectors/http/written_load.h"

namespace sluice::connectors::http {
namespace {

constexpr std::array<const char*, 4> usual_methods{"POST", "PUT", "DELETE", "GET"};

RequestSettings complete(Verb verb, const WrittenRequest& written, const WrittenLoad& load,
                         const net::ClientSettings& client) {
  if (written.path.starts_with("http://") || written.path.starts_with("https://"))
    fail("`path` is added to the agent's `url`, so it cannot be a whole URL.");
  const std::optional<Format> declared = declared_format(written.headers, client);
  RequestSettings request{
      .method = written.method.empty() ? usual_methods.at(static_cast<size_t>(verb)) : written.method,
      .path = within("`path`", [&] { return text_pattern(written.path); }),
      .format = written.format ? written.format : declared,
      .has_content_type = declared.has_value(),
      .batch = written.batch.value_or(0)};
  for (const auto& [name, value] : written.headers) {
    net::check_header_name(name);
    request.headers.emplace_back(name, text_pattern(value));
  }
  request.body = within("`body`", [&] { return pattern_of(written.body, request.format.value_or(Format::json)); });
  request.wrapper = within("`wrapper`", [&] {
    return pattern_of(written.wrapper.node != nullptr ? written.wrapper : load.wrapper, Format::json);
  });
  if (written.wrapper.node != nullptr && !written.batch && !load.batch) fail("`wrapper` needs `batch`.");
  for (const auto& [place, value] : written.expect) request.expect.emplace_back(ReplyPlace(place), value.text);
  return request;
}

/// A PUT to an address that the record itself gives makes the record, if it is not there.
bool can_insert(const RequestOrIgnore& update) {
  return update.request && (update.request->method.empty() || update.request->method == "PUT") &&
         update.request->path.find("{{_id}}") == std::string::npos;
}

WrittenRequest usual_insert(const RequestOrIgnore& update) {
  if (!can_insert(update)) return {};
  WrittenRequest request = *update.request;
  request.method = "PUT";
  return request;
}

void check_keys(config::Section& section, const WrittenLoad& written) {
  for (const char* key : {"method", "path", "headers", "body"}) {
    if (!section.has(key)) continue;
    section.claim(key);
    section.report(key, fmt::format("`{0}` belongs to a request. Write it as `insert = {{ {0} = … }}`", key));
  }
  for (const char* key : {"update", "delete", "id", "find", "if_missing", "if_exists"}) {
    if (section.context().appends && section.has(key))
      section.report(key, fmt::format("a job without a `key` only inserts. Remove `{}`, or give the job a `key`", key));
  }
  if (!section.has("insert") && !can_insert(written.update) && (written.update.request || written.remove.request))
    section.report({}, "`insert` is missing. Every record is new once, so say what request that takes");
  if (written.if_exists == IfExists::update && !section.has("update"))
    section.report("if_exists", "`if_exists` needs an `update` request");
  const bool has_batches = written.batch || (written.insert && written.insert->batch) ||
                           (written.update.request && written.update.request->batch) ||
                           (written.remove.request && written.remove.request->batch);
  if (section.has("wrapper") && !has_batches) section.report("wrapper", "`wrapper` needs `batch`");
}

}  // namespace

config::Shape LoadSettings::shape() { return config::shape_of<WrittenLoad>(); }

LoadSettings LoadSettings::read(config::Section& section, const net::ClientSettings& client) {
  const auto written = config::read<WrittenLoad>(section);
  check_keys(section, written);
  LoadSettings settings{.ignores_updates = written.update.is_ignored,
                        .ignores_deletes = written.remove.is_ignored,
                        .batch = written.batch.value_or(0),
                        .if_missing = written.if_missing,
                        .if_exists = written.if_exists,
                        .idempotency_header = written.idempotency_key == "off" ? "" : written.idempotency_key,
                        .arguments = template_values(section.context().arguments),
                        .folder = section.context().folder};
  const auto attempt = [&](const char* key, const auto& action) {
    section.attempt(key, [&] { within(fmt::format("`{}`", key), action); });
  };
  const auto add = [&](Verb verb, const WrittenRequest& request) {
    attempt(verb_names.at(static_cast<size_t>(verb)),
            [&] { settings.requests[verb] = complete(verb, request, written, client); });
  };
  add(Verb::insert, written.insert.value_or(usual_insert(written.update)));
  if (written.update.request) add(Verb::update, *written.update.request);
  if (written.remove.request) add(Verb::remove, *written.remove.request);
  if (written.find) add(Verb::find, *written.find);
  if (written.find && !written.find->id.empty()) {
    attempt("find", [&] {
      RequestSettings& find = settings.requests[Verb::find];
      find.id = ReplyPlace(written.find->id);
      for (const auto& [place, value] : written.find->owner)
        find.owner.emplace_back(ReplyPlace(place), text_pattern(value));
      if (written.find->by_key.empty()) return;
      if (find.owner.empty() || !written.update.request) fail("`by_key` needs `owner`, and an `update` request.");
      (settings.requests[Verb::find_by_key] = find).path = text_pattern(written.find->by_key);
    });
  }
  if (section.has("id")) attempt("id", [&] { settings.requests[Verb::insert].id = ReplyPlace(written.id); });
  attempt("idempotency_key", [&] { net::check_header_name(written.idempotency_key); });
  return settings;
}

}  // namespace sluice::connectors::http
