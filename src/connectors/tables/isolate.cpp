#include "connectors/tables/isolate.h"

#include <algorithm>

namespace sluice::connectors::tables {

void isolate_refusals(size_t count, const std::function<bool(size_t first, size_t& size)>& offer) {
  size_t stride = count;
  size_t taken_since_refusal = 0;
  for (size_t first = 0; first < count;) {
    size_t size = std::min(stride, count - first);
    if (offer(first, size)) {
      first += size;
      taken_since_refusal += size;
      stride = std::max(stride, taken_since_refusal / 2);
    } else {
      if (size == 1) ++first;
      taken_since_refusal = 0;
      stride = std::max<size_t>(size / 4, 1);
    }
  }
}

}  // namespace sluice::connectors::tables
