#include "net/request_head.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "net/url.h"

namespace sluice::net {
namespace {

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char letter) {
    return letter > ' ' && letter < 0x7f && std::string_view("\"(),/:;<=>?@[\\]{}").find(letter) == std::string::npos;
  });
}

bool is_control(char letter) { return (static_cast<unsigned char>(letter) < ' ' && letter != '\t') || letter == 0x7f; }

/// Takes its bytes from `budget`. Nothing if that runs out first.
std::optional<std::string> read_line(Connection& connection, size_t& budget) {
  std::string line;
  while (!line.ends_with("\r\n")) {
    const std::string_view bytes = connection.peek();
    if (bytes.empty()) refuse(408, "the request's headers did not arrive in time.");
    const size_t size = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    if (size > budget) return std::nullopt;
    budget -= size;
    line.append(bytes.substr(0, size));
    connection.consume(size);
    const size_t ending = line.ends_with("\r\n") ? 2 : static_cast<size_t>(line.ends_with('\r'));
    const size_t first_new = line.size() - std::min(line.size(), size + 1);
    if (std::any_of(line.begin() + first_new, line.end() - ending, is_control))
      refuse(400, "this is not an HTTP request: it has a control character, or a line that does not end in CR LF.");
  }
  line.resize(line.size() - 2);
  return line;
}

/// Returns the protocol's version.
std::string read_request_line(Connection& connection, Request& request, size_t& head_budget) {
  size_t budget = most_request_line_bytes;
  std::optional<std::string> line = read_line(connection, budget);
  // Some clients end a body with a line break that its length leaves out.
  if (line == "") line = read_line(connection, budget);
  if (!line) refuse(414, "the request line is longer than {} bytes.", with_commas(most_request_line_bytes));
  head_budget -= most_request_line_bytes - budget;

  const std::vector<std::string> words = split(*line, ' ');
  if (words.size() != 3 || !is_token(words[0]) || !words[1].starts_with('/'))
    refuse(400, "the request line is not METHOD /PATH HTTP/1.1.");
  if (words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0") refuse(505, "this server speaks HTTP/1.1 and HTTP/1.0.");
  request.method = words[0];
  const size_t mark = words[1].find('?');
  request.path = words[1].substr(0, mark);
  if (mark != std::string::npos) request.query = parse_query(words[1].substr(mark + 1));
  return words[2];
}

void read_headers(Connection& connection, Fields& headers, size_t budget) {
  while (true) {
    const std::optional<std::string> line = read_line(connection, budget);
    if (!line) refuse(431, "the request's headers are longer than {} bytes.", with_commas(most_head_bytes));
    if (line->empty()) return;
    const size_t colon = line->find(':');
    const std::string name = ascii_lower(line->substr(0, colon));
    if (colon == std::string::npos || !is_token(name)) refuse(400, "a header is not NAME: VALUE.");
    const auto [header, is_new] = headers.try_emplace(name);
    header->second.append(is_new ? "" : ", ").append(trim(std::string_view(*line).substr(colon + 1)));
  }
}

Framing framing_of(const Fields& headers, bool is_http_1_0) {
  const auto header = [&](const std::string& name) { return ascii_lower(value_of(headers, name)); };
  Framing framing{.chunked = headers.contains("transfer-encoding")};
  if (framing.chunked &&
      (header("transfer-encoding") != "chunked" || headers.contains("content-length") || is_http_1_0))
    refuse(400, "send either Content-Length or, with HTTP/1.1, Transfer-Encoding: chunked.");
  if (headers.contains("content-length")) {
    const std::string text = header("content-length");
    const std::optional<int64_t> length = parse_integer(text);
    if (!length || !std::ranges::all_of(text, is_digit)) refuse(400, "Content-Length is not one number.");
    framing.length = *length;
  }

  const std::string encoding = header("content-encoding");
  framing.compressed = encoding == "gzip" || encoding == "deflate";
  if (!framing.compressed && !encoding.empty() && encoding != "identity")
    refuse(415, "Content-Encoding takes gzip or deflate, not {}.", quoted_value(encoding));

  framing.expects_continue = !is_http_1_0 && header("expect") == "100-continue";
  const std::string connection = header("connection");
  framing.keep_alive = is_http_1_0 ? connection == "keep-alive" : connection.find("close") == std::string::npos;
  return framing;
}

}  // namespace

Framing read_head(Connection& connection, Request& request) {
  size_t budget = most_head_bytes;
  request.is_http_1_0 = read_request_line(connection, request, budget) == "HTTP/1.0";
  read_headers(connection, request.headers, budget);
  return framing_of(request.headers, request.is_http_1_0);
}

}  // namespace sluice::net
