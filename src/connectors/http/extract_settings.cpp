#include "connectors/http/extract_settings.h"

#include "formats/format.h"
#include "net/client_message.h"

namespace sluice::connectors::http {

static std::vector<std::string> choices_of(Paging::Style /*unused*/) { return {"offset", "page", "cursor", "link"}; }

namespace {

void check_place(const std::string& key, const std::string& place) {
  if (place.starts_with('/')) return;
  within(fmt::format("`paging.{}` is a JSON pointer, which starts with a slash, or a header", key),
         [&] { net::check_header_name(place); });
}

void complete_paging(Paging& paging, const config::Node& written, bool has_body) {
  using enum Paging::Style;
  constexpr int usual_size = 100;
  const auto has = [&](const char* key) { return written.find(key) != nullptr; };
  for (const auto& [key, applies] : {std::pair{"offset", paging.style == offset},
                                     {"page", paging.style == page},
                                     {"cursor", paging.style == cursor},
                                     {"next", paging.style == cursor},
                                     {"more", !paging.counts()},
                                     {"start", paging.counts()}}) {
    if (has(key) && !applies) fail("`paging.{}` does not apply to this `style`", key);
  }
  for (const auto& [key, name] : {std::pair{"offset", paging.offset},
                                  {"page", paging.page},
                                  {"cursor", paging.cursor},
                                  {"limit", paging.limit}}) {
    if (!has(key) || (has_body && name.starts_with('/'))) continue;
    if (name.empty() || name.find_first_of("/?&=#% ") != std::string::npos)
      fail("`paging.{0}` is the name of a query parameter, such as \"{0}\", or a JSON pointer into a `body`", key);
  }
  for (const auto& [key, place] : {std::pair{"next", paging.next}, {"more", paging.more}, {"total", paging.total}}) {
    if (has(key)) check_place(key, place);
  }
  if (paging.style == cursor && !has("next"))
    fail(R"(`paging` needs `next`, to say where a reply has the next page's token or URL, as in "/next")");
  if (paging.style == offset && has("size") && !has("limit"))
    paging.limit = paging.offset.substr(0, paging.offset.rfind('/') + 1) + "limit";
  if (has("limit") && !has("size")) paging.size = usual_size;
  if (!paging.start) paging.start = paging.style == page ? 1 : 0;
}

}  // namespace

void Paging::describe(config::Fields<Paging>& fields) {
  fields.required("style", &Paging::style,
                  "How the next page is found: by the count of records so far, by its number, by a token or URL in "
                  "the reply, or by the `Link` header.");
  fields.optional("offset", &Paging::offset,
                  "The query parameter for the position of a page's first record. This and the next three may also be "
                  "JSON pointers into `body`.");
  fields.optional("page", &Paging::page, "The query parameter for a page's number.");
  fields.optional("cursor", &Paging::cursor, "The query parameter for the token at `next`. Leave it out for a URL.");
  fields.optional("limit", &Paging::limit, R"(The query parameter for `size`. For offsets it is by default "limit".)");
  fields.optional("size", &Paging::size, "How many records to ask for; with a `limit`, by default 100.")
      .between(1, 1'000'000)
      .shows_default("");
  fields.optional("start", &Paging::start, "The first offset, by default 0, or the first page, by default 1.")
      .between(0, 1);
  fields.optional("next", &Paging::next, "The JSON pointer or header that has the next page's token or URL.");
  fields.optional("more", &Paging::more,
                  "A JSON pointer or header that is false on the last page, if that too names a next one.");
  fields.optional("total", &Paging::total, "The JSON pointer or header that has the count of all the records.");
  fields.optional("recheck", &Paging::recheck,
                  "Where pages go by position, ask again for the end of each, to prove that no record has moved.");
}

void ExtractSettings::describe(config::Fields<ExtractSettings>& fields) {
  using Self = ExtractSettings;
  fields.optional("path", &Self::path, "A template for what follows the agent's `url`, with any query.");
  fields.optional("method", &Self::method, "By default GET, or POST with a `body`.").one_of({"GET", "POST"});
  fields.optional(
      "body", &Self::body,
      "A template, or a table whose strings are templates. It is JSON, unless `Content-Type` says otherwise.");
  fields.optional("headers", &Self::headers, "Templates for more headers.");
  fields
      .optional("format", &Self::format,
                "By default the extension of `path` tells, or else the reply's `Content-Type`, or else it is JSON.")
      .one_of(formats::format_names());
  fields.optional("paging", &Self::paging, "How to get the further pages of a JSON reply.");
  fields.optional("cursor", &Self::cursor,
                  "A column of rising times or whole numbers. `{{cursor}}` in `path` is then the value to go on from.");
  fields.optional("overlap", &Self::overlap, "How far a `cursor` looks back, as for a table.");
  fields.optional("trust_reply", &Self::trust_reply,
                  "Take a reply that only seems to be partial, as by a member named `errors`, `next` or `total`.");
}

config::Shape ExtractSettings::shape() { return config::shape_of<ExtractSettings, formats::ReadOptions>(); }

ExtractSettings ExtractSettings::read(config::Section& section) {
  const size_t problems = section.context().problems.count();
  auto settings = config::read<ExtractSettings>(section);
  if (settings.method.empty()) settings.method = section.has("body") ? "POST" : "GET";
  if (settings.paging && section.context().problems.count() == problems)
    section.attempt("paging",
                    [&] { complete_paging(*settings.paging, *section.table().find("paging"), section.has("body")); });
  if (settings.path.starts_with("http://") || settings.path.starts_with("https://"))
    section.report("path", "`path` is added to the agent's `url`, so it cannot be a whole URL");
  for (const auto& header : settings.headers) section.attempt("headers", [&] { net::check_header_name(header.first); });
  if (section.has("overlap") && !section.has("cursor")) section.report("overlap", "`overlap` needs a `cursor`");
  if (section.has("cursor") && section.context().appends)
    section.report("cursor", "a web service's `cursor` reads some records twice, so the job needs a `key`");
  return settings;
}

}  // namespace sluice::connectors::http
