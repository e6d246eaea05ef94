#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "store/blobs.h"

namespace sluice::diff {

Buffer compress(std::string_view bytes);
std::shared_ptr<Buffer> decompress(std::string_view bytes);

/// Writes a manifest: numbers of eight bytes, and texts and arrays with their length in front.
class WireWriter {
 public:
  void number(uint64_t value) { bytes_.append(bytes_of(value)); }
  void text(std::string_view value) {
    number(value.size());
    bytes_.append(value);
  }
  void texts(const std::vector<std::string>& values) {
    number(values.size());
    for (const std::string& value : values) text(value);
  }
  template <class Plain>
  void array(const std::vector<Plain>& items) {
    text({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Plain)});
  }

  /// Writes it all as a new blob.
  store::BlobId save(store::Blobs& blobs) const;

 private:
  Buffer bytes_;
};

class WireReader {
 public:
  WireReader(const store::Blobs& blobs, store::BlobId blob);

  uint64_t number() { return plain_at<uint64_t>(take(sizeof(uint64_t)).data()); }
  std::string text() { return std::string(take(number())); }
  std::vector<std::string> texts() {
    std::vector<std::string> values;
    for (uint64_t left = number(); left > 0; --left) values.push_back(text());
    return values;
  }
  template <class Plain>
  std::vector<Plain> array() {
    const std::string_view bytes = take(number());
    std::vector<Plain> items(bytes.size() / sizeof(Plain));
    bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Plain));
    return items;
  }

 private:
  std::string_view take(uint64_t size);

  store::BlobId blob_;
  std::shared_ptr<Buffer> bytes_;
  size_t offset_ = 0;
};

}  // namespace sluice::diff
