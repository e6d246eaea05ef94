#include "net/inflate.h"

#include <zlib.h>

#include <array>
#include <memory>

#include "base/ascii.h"
#include "base/text.h"

namespace sluice::net {

std::optional<std::string> inflate_body(std::string_view compressed, size_t most) {
  constexpr int either_header = MAX_WBITS + 32;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  if (inflateInit2(&stream, either_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);

  std::string body;
  std::array<char, 16 << 10> piece{};
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) refuse(400, "the compressed body is damaged or cut short.");
    body.append(piece.data(), piece.size() - stream.avail_out);
    if (body.size() > most) return std::nullopt;
    if (result != Z_STREAM_END) continue;
    if (stream.avail_in == 0) return body;
    // Gzip files may be joined end to end.
    inflateReset(&stream);
  }
}

std::string gzip_body(std::string_view body) {
  constexpr int gzip_header = MAX_WBITS + 16;
  constexpr int memory_level = 8;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(body.data()), .avail_in = static_cast<uInt>(body.size())};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_header, memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, deflateEnd);
  std::string compressed(deflateBound(&stream, body.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  if (const int result = deflate(&stream, Z_FINISH); result != Z_STREAM_END)
    fail("cannot compress: {}", zError(result));
  compressed.resize(stream.total_out);
  return compressed;
}

std::optional<bool> accepts_coding(std::string_view list, std::string_view coding) {
  std::string entries = ascii_lower(list);
  std::erase(entries, ' ');
  for (const std::string& entry : split(entries, ',')) {
    if (std::string_view rest = entry; take(rest, coding) && (rest.empty() || take(rest, ";q=")))
      return rest.empty() || rest.find_first_not_of("0.") != std::string_view::npos;
  }
  return std::nullopt;
}

bool accepts_gzip(const Request& request) {
  return accepts_coding(value_of(request.headers, "accept-encoding"), "gzip").value_or(false);
}

}  // namespace sluice::net
