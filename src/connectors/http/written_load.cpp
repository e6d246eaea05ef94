#include "connectors/http/written_load.h"

namespace sluice::config {

template <>
struct Codec<connectors::http::RequestOrIgnore> {
  using Request = Codec<connectors::http::WrittenRequest>;

  static Shape shape() {
    return {.kind = Shape::Kind::either,
            .parts = {{.kind = Shape::Kind::string, .choices = {"ignore"}}, Request::shape()}};
  }

  static connectors::http::RequestOrIgnore decode(const Node& node, Context& context) {
    if (node.kind == Node::Kind::table) return {Request::decode(node, context)};
    if (node.text != "ignore") fail(R"(expected a table such as {{ path = "/users/{{{{id}}}}" }}, or "ignore".)");
    return {.is_ignored = true};
  }
};

}  // namespace sluice::config

namespace sluice::connectors::http {

static std::vector<std::string> choices_of(Format /*unused*/) { return {"json", "form", "xml", "text"}; }
static std::vector<std::string> choices_of(IfMissing /*unused*/) { return {"guess", "accept", "reject"}; }
static std::vector<std::string> choices_of(IfExists /*unused*/) { return {"reject", "update"}; }

namespace {

constexpr int most_in_batch = 10'000;

template <class Self>
void describe_request(config::Fields<Self>& fields) {
  fields
      .template optional<std::string>(
          "method", &Self::method,
          "By default POST for `insert`, PUT for `update`, DELETE for `delete` and GET for `find`.")
      .one_of({"GET", "POST", "PUT", "PATCH", "DELETE"});
  fields.template optional<std::string>("path", &Self::path, "A template for what follows the agent's `url`.");
  fields.template optional<config::Map<std::string>>("headers", &Self::headers, "Templates for more headers.");
  fields.template optional<Document>("body", &Self::body,
                                     "A template, or a table whose strings are templates. By default the record, but "
                                     "none for GET or a single DELETE.");
  fields.template optional<std::optional<Format>>(
      "format", &Self::format, "How values are escaped in the body. By default what `Content-Type` says, or JSON.");
}

}  // namespace

void WrittenRequest::describe(config::Fields<WrittenRequest>& fields) {
  using Self = WrittenRequest;
  describe_request(fields);
  fields.optional("batch", &Self::batch, "In place of the load's `batch`.").between(1, most_in_batch);
  fields.optional("wrapper", &Self::wrapper, "In place of the load's `wrapper`.");
  fields.optional("expect", &Self::expect,
                  R"(What a 2xx reply must hold for a record to count as accepted, as `{ "/ok" = true }`.)");
}

void WrittenFind::describe(config::Fields<WrittenFind>& fields) {
  describe_request(fields);
  fields.required("id", &WrittenFind::id, R"(Where the reply has the id, as "/Resources/*/id".)");
  fields.optional("owner", &WrittenFind::owner,
                  R"(What is found belongs to another record if it has another value here, as in )"
                  R"(`{ "/Resources/*/externalId" = "{{id}}" }`.)");
  fields.optional("by_key", &WrittenFind::by_key,
                  "A second `path`, which looks for the `owner` before each insert. So a record that returns under "
                  "another name gets what it had.");
}

void WrittenLoad::describe(config::Fields<WrittenLoad>& fields) {
  using Self = WrittenLoad;
  fields.optional("insert", &Self::insert,
                  "The request for a new record. By default `update` if that is a PUT, "
                  "or with no other request a POST to the agent's `url`.");
  fields.optional("update", &Self::update, "The request for a changed record. Without it, updates are rejected.");
  fields.optional("delete", &Self::remove, "The request for a record that has left. Without it, deletes are rejected.");
  fields.optional("id", &Self::id,
                  R"(Where the reply to an insert has the id for `{{_id}}`: a JSON pointer, or "Location".)");
  fields.optional("find", &Self::find, "A request that looks up a record whose id is not known.");
  fields
      .optional("batch", &Self::batch,
                "The most records in a request, as a JSON array. It applies where the path and headers name no column.")
      .between(1, most_in_batch);
  fields.optional("wrapper", &Self::wrapper, R"(The JSON around a batch, as `{ users = "{{_records}}" }`.)");
  fields.optional("if_missing", &Self::if_missing,
                  R"(What becomes of a delete that gets 404. "guess" accepts it, unless five or more do and no delete )"
                  "of the run has succeeded.");
  fields.optional("if_exists", &Self::if_exists,
                  R"(What becomes of an insert that gets 409. "update" takes over what the service already has.)");
  fields.optional("idempotency_key", &Self::idempotency_key,
                  R"(The header whose value is the same on each attempt at a change, or "off".)");
}

}  // namespace sluice::connectors::http
