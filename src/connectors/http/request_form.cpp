#include "connectors/http/request_form.h"

#include <algorithm>

#include "connectors/http/request_text.h"
#include "formats/base64.h"

namespace sluice::connectors::http {
namespace {

using expr::Escape;

/// One record with `value` in each column.
Batch record_of(size_t width, Kind kind, std::string_view value) {
  Batch record(1);
  const Value kept = record.add_arena().copy(kind, value);
  for (size_t column = 0; column < width; ++column) record.add_column()[0] = kept;
  return record;
}

}  // namespace

RequestForm::RequestForm(Verb verb, const Binding& binding)
    : verb_(verb),
      settings_(*binding.load.request(verb)),
      format_(settings_.format.value_or(Format::json)),
      path_(bind(settings_.path, binding.schema, binding)),
      id_(settings_.id) {
  for (const auto& [name, pattern] : settings_.headers)
    headers_.emplace_back(name, bind(pattern, binding.schema, binding));
  for (const auto& entry : settings_.owner) owner_.push_back(bind(entry.second, binding.schema, binding));
  batch_ = settings_.batch != 0 || is_search(verb) || address_names_a_column() ? settings_.batch : binding.load.batch;
  bind_body(binding);
  if (batch_ != 0) bind_batch(binding);
  check(binding);
}

RecordTemplate RequestForm::bind(const expr::Template& pattern, const Schema& schema, const Binding& binding) {
  std::map<std::string, std::string> constants = binding.constants;
  constants["_op"] = verb_names.at(static_cast<size_t>(verb_));
  for (const std::string& name : pattern.names()) {
    if (name.starts_with('$') && !schema.find(name)) constants[name] = binding.resolve(name.substr(1));
    needs_id_ |= schema.find(name) == binding.width + 1;
  }
  return {pattern, schema, constants};
}

bool RequestForm::address_names_a_column() const {
  return path_.names_a_column() ||
         std::ranges::any_of(headers_, [](const auto& header) { return header.second.names_a_column(); });
}

void RequestForm::bind_body(const Binding& binding) {
  content_type_ = content_type_of(format_);
  if (binding.is_bytes) {
    if (settings_.body || batch_ != 0) fail("bytes are sent as they are. Remove `body` and `batch`, or decode them.");
    if (!settings_.format) content_type_ = "application/octet-stream";
  } else if (settings_.body) {
    if (!settings_.body->text().empty()) body_ = bind(*settings_.body, binding.schema, binding);
  } else if (batch_ == 0 && (settings_.method == "GET" || settings_.method == "DELETE")) {
    return;
  } else if (format_ == Format::json) {
    body_ = bind(expr::Template("{{" + binding.schema[binding.width].name + "}}"), binding.schema, binding);
  } else if (format_ == Format::form) {
    for (size_t column = 0; column < binding.width; ++column) {
      std::string& label = form_labels_.emplace_back(column == 0 ? "" : "&");
      append_escaped(label, binding.schema[column].name, Escape::url);
      label += '=';
    }
  } else {
    fail("it needs a `body`, since a record has no usual form as XML or text.");
  }
}

void RequestForm::bind_batch(const Binding& binding) {
  if (format_ != Format::json || !body_) fail("a batch is a JSON array, so each record needs a body in JSON.");
  if (id_ && id_->is_location()) fail("a `Location` header cannot give the ids of a batch. Set `id` to a pointer.");
  if (id_ && !id_->has_star()) id_ = ReplyPlace("/*" + id_->written());
  if (!settings_.wrapper) return;
  try {
    wrapper_ = bind(*settings_.wrapper, Schema({{.name = "_records"}}), binding);
  } catch (const UnknownColumn& unknown) {
    fail("`wrapper` is about many records, so it cannot use {{{{{}}}}}. They are in {{{{_records}}}}.",
         unknown.column());
  }
  if (!wrapper_->names_a_column()) fail("`wrapper` must say where the records go, with {{{{_records}}}}.");
  if (!is_json(render_json(*wrapper_, record_of(1, Kind::json, "[]"), 0))) fail("`wrapper` is not valid JSON.");
}

void RequestForm::check(const Binding& binding) const {
  if (needs_id_ && (verb_ == Verb::insert || is_search(verb_)))
    fail("it cannot use {{{{_id}}}}, which is not known until it has been answered.");
  const bool names_record = address_names_a_column() || (body_ && body_->names_a_column()) || !form_labels_.empty();
  if (verb_ != Verb::insert && !names_record)
    fail(R"(it does not say which record it is about. Name a column in its `path`, as in "/users/{{{{id}}}}".)");
  const Batch sample = record_of(binding.schema.size(), Kind::text, "x");
  (void)render_target(path_, sample, 0);
  if (body_ && format_ == Format::json && !is_json(render_body(sample, 0)))
    fail("`body` is not valid JSON. If it is not meant to be, set `format`.");
}

Part RequestForm::render(const Batch& records, size_t row) const {
  Part part{.target = render_target(path_, records, row), .body = render_body(records, row)};
  for (const auto& [name, pattern] : headers_)
    part.headers.emplace_back(name, pattern.render(records, row, Escape::header));
  for (const RecordTemplate& pattern : owner_) part.owner.push_back(pattern.render(records, row, Escape::none));
  return part;
}

std::string RequestForm::render_body(const Batch& records, size_t row) const {
  if (body_) return http::render_body(*body_, format_, records, row);
  std::string form;
  for (size_t column = 0; column < form_labels_.size(); ++column) {
    const Value value = records.at(row, column);
    form += form_labels_[column];
    append_escaped(form, value.kind == Kind::binary ? formats::base64(value.view()) : value.view(), Escape::url);
  }
  return form;
}

net::ClientRequest RequestForm::assemble(const net::ServerUrl& url, std::span<const Part* const> parts) const {
  net::ClientRequest request{settings_.method, url.text(parts[0]->target), parts[0]->headers};
  if (batch_ == 0) {
    request.body = parts[0]->body;
  } else {
    for (const Part* part : parts) request.body.append(request.body.empty() ? "[" : ",").append(part->body);
    request.body += ']';
    if (wrapper_) request.body = render_json(*wrapper_, record_of(1, Kind::json, request.body), 0);
  }
  if (!request.body.empty() && !settings_.has_content_type) request.headers.emplace_back("Content-Type", content_type_);
  return request;
}

}  // namespace sluice::connectors::http
