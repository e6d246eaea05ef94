#include "base/ascii.h"
#include "base/limits.h"
#include "base/text.h"
#include "connectors/http/fetch.h"
#include "connectors/http/json_page.h"
#include "connectors/http/links.h"
#include "connectors/http/stranger.h"
#include "formats/format.h"
#include "formats/scratch_bytes.h"
#include "net/http_client.h"

namespace sluice::connectors::http {
namespace {

/// A longer reply is no first page and no report of a failure, so it need not be held in memory to find that out.
constexpr size_t most_inspected_bytes = 16 * limits::mebibyte;
constexpr size_t sample_bytes = 1024;

std::string format_in(const net::ClientReply& reply) {
  const std::string type = ascii_lower(net::value_of(reply.headers, "content-type"));
  for (const auto& [word, format] : {std::pair{"csv", "csv"},
                                     {"tab-separated", "tsv"},
                                     {"ndjson", "jsonl"},
                                     {"jsonl", "jsonl"},
                                     {"spreadsheetml", "xlsx"},
                                     {"xml", "xml"}}) {
    if (type.find(word) != std::string::npos) return format;
  }
  return "json";
}

std::string start_of(formats::ByteReader& content, size_t most) {
  Buffer start;
  start.resize(most);
  start.resize(content.read(start.span()));
  content.rewind();
  return std::string(start.view());
}

[[noreturn]] void refuse_first_page(std::string_view sign) {
  fail("the reply's {} says that there are more records. Set `paging` or, if there are none, `trust_reply = true`.",
       sign);
}

void inspect_json(const Fetch& fetch, net::ClientReply reply, formats::ByteReader& content) {
  reply.body = start_of(content, most_inspected_bytes);
  if (reply.body.size() == most_inspected_bytes) return;
  const JsonPage page(std::move(reply), fetch.options);
  page.refuse_errors();
  if (const std::string sign = page.sign_of_more(); !sign.empty()) refuse_first_page(sign);
  if (const auto total = page.likely_total(); total > std::ssize(page.records()))
    refuse_first_page(fmt::format("total of {}", *total));
}

void inspect(const Fetch& fetch, const net::ClientReply& reply, const formats::FileType& type,
             formats::ByteReader& content) {
  const std::string& format = type.format->name;
  if (!next_link(reply).empty()) refuse_first_page("`Link` header");
  if (format == "json") return inspect_json(fetch, reply, content);
  if (!reply.is_framed && !type.gzip && format != "xml" && format != "xlsx") {
    fail(
        "the reply has no `Content-Length` and is not chunked, so a cut one would look whole. To take that risk, set "
        "`trust_reply = true`.");
  }
  if (format == "bytes") return;
  const std::string sample = start_of(content, sample_bytes);
  refuse_web_page(sample);
  if (format != "jsonl" && trim(sample).starts_with('{') &&
      net::value_of(reply.headers, "content-type").find("json") != std::string::npos)
    fail("the reply is JSON, as a report of a failure may be, and not {}", format);
}

}  // namespace

std::unique_ptr<Source> download(const Fetch& fetch) {
  std::unique_ptr<formats::ByteReader> content;
  const formats::FileType type = within(fetch.name, [&] {
    std::unique_ptr<formats::ScratchBytes> body;
    net::ClientRequest request = fetch.request;
    request.stream = [&](uint64_t offset, std::string_view bytes) {
      if (offset == 0) body = std::make_unique<formats::ScratchBytes>(fetch.name);
      body->write(bytes);
    };
    net::ClientReply reply = net::HttpClient(fetch.remote, fetch.stop, [] {}).send(request);
    const std::optional<net::ServerUrl> elsewhere = temporary_address(reply);
    if (elsewhere) reply = Strangers(fetch.remote->settings, fetch.stop).get(*elsewhere, request.stream);
    if (reply.status != 200) throw Error(reply.summary());
    if (!reply.failure.empty()) throw Error(reply.failure);
    if (reply.streamed_bytes == 0) body = std::make_unique<formats::ScratchBytes>(fetch.name);

    auto found = formats::FileType::of("", fetch.settings.format.empty() ? format_in(reply) : fetch.settings.format);
    // Its name and its headers are poor guides to whether a server has compressed a file.
    found.gzip = found.format->name != "bytes" && start_of(*body, 2) == "\x1F\x8B";
    content = found.unpack(std::move(body));
    if (elsewhere) refuse_web_page(start_of(*content, sample_bytes));
    if (!fetch.settings.trust_reply) inspect(fetch, reply, found, *content);
    return found;
  });
  return type.read(std::move(content), fetch.options);
}

}  // namespace sluice::connectors::http
