#include "store/scratch_blobs.h"

#include <mutex>

namespace sluice::store {

std::optional<ScratchBlobs::Extent> ScratchBlobs::find(BlobId blob, uint32_t part) const {
  const std::shared_lock lock(mutex_);
  const auto found = extents_.find({blob, part});
  return found == extents_.end() ? std::nullopt : std::optional(found->second);
}

void ScratchBlobs::read(BlobId blob, uint32_t first, uint32_t count, const Visit& visit) const {
  if (!find(blob, first)) return read_blob(database_, blob, first, count, visit);
  Buffer bytes;
  for (uint32_t part = first; part < first + count; ++part) {
    const Extent extent = find(blob, part).value();
    bytes.resize(extent.size);
    file_->read_at(extent.offset, bytes.span());
    visit(part, bytes.view());
  }
}

void ScratchBlobs::write(BlobId blob, uint32_t part, std::string_view bytes) {
  if (!file_) file_.emplace(File::scratch());
  file_->write(bytes);
  const std::lock_guard lock(mutex_);
  extents_[{blob, part}] = {size_, bytes.size()};
  size_ += bytes.size();
}

}  // namespace sluice::store
