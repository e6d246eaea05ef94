#include "store/seal.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/limits.h"
#include "store/encoding.h"

namespace sluice::store {
namespace {

constexpr char pack_version = 1;
constexpr size_t seal_bytes = 1 + sizeof(uint64_t);

}  // namespace

std::string seal_pack(std::string body) {
  // MySQL writes a pack to its logs again when it deletes it, which costs far more than compressing does.
  constexpr size_t least_worth_compressing = 2048;
  bool is_compressed = false;
  if (body.size() >= least_worth_compressing && body.size() <= limits::row_bytes) {
    std::string smaller(body.size(), '\0');
    const size_t size = ZSTD_compress(smaller.data(), smaller.size(), body.data(), body.size(), 1);
    is_compressed = ZSTD_isError(size) == 0;
    if (is_compressed) body.assign(smaller, 0, size);
  }
  body.insert(body.begin(), static_cast<char>(is_compressed));
  return pack_version + std::string(bytes_of(hash64(body))) + body;
}

std::string unseal_pack(std::string_view pack, std::string_view subject, std::string_view content) {
  const auto fail_as = [&](std::string_view how) {
    fail_damaged(subject, fmt::format("a pack of {} {}", content, how));
  };
  if (pack.size() <= seal_bytes) fail_as("is cut short");
  if (pack[0] != pack_version)
    fail_as(fmt::format("has format {}, and this release reads {}", int{pack[0]}, int{pack_version}));
  if (plain_at<uint64_t>(&pack[1]) != hash64(pack.substr(seal_bytes))) fail_as("fails its checksum");
  const std::string_view body = pack.substr(seal_bytes + 1);
  if (pack[seal_bytes] == 0) return std::string(body);
  std::string plain(std::min<size_t>(ZSTD_getFrameContentSize(body.data(), body.size()), limits::row_bytes), '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), body.data(), body.size()) != plain.size())
    fail_as("cannot be decompressed");
  return plain;
}

}  // namespace sluice::store
