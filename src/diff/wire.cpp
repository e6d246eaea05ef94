#include "diff/wire.h"

#include <zstd.h>

#include <bit>

#include "base/random.h"

namespace sluice::diff {
namespace {

static_assert(std::endian::native == std::endian::little, "blobs are little-endian, and are read in place");

size_t checked(size_t result) {
  if (ZSTD_isError(result) != 0) fail("zstd failed: {}", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

Buffer compress(std::string_view bytes) {
  constexpr int level = 1;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  Buffer packed(ZSTD_compressBound(bytes.size()));
  packed.resize(
      checked(ZSTD_compressCCtx(context.get(), packed.data(), packed.room(), bytes.data(), bytes.size(), level)));
  return packed;
}

std::shared_ptr<Buffer> decompress(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  auto plain = std::make_shared<Buffer>(checked(ZSTD_getFrameContentSize(bytes.data(), bytes.size())));
  plain->resize(checked(ZSTD_decompressDCtx(context.get(), plain->data(), plain->room(), bytes.data(), bytes.size())));
  return plain;
}

store::BlobId WireWriter::save(store::Blobs& blobs) const {
  const store::BlobId blob = random_id();
  blobs.write(blob, 0, compress(bytes_.view()).view());
  return blob;
}

WireReader::WireReader(const store::Blobs& blobs, store::BlobId blob) : blob_(blob) {
  blobs.read(blob, 0, 1, [&](uint32_t, std::string_view packed) { bytes_ = decompress(packed); });
}

std::string_view WireReader::take(uint64_t size) {
  if (size > bytes_->size() - offset_) throw store::Damaged(blob_, "the manifest ends early");
  offset_ += size;
  return bytes_->view().substr(offset_ - size, size);
}

}  // namespace sluice::diff
