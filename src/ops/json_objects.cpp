#include "ops/json_objects.h"

#include "base/text.h"
#include "formats/encoder.h"

namespace sluice::ops {

std::vector<std::string> json_objects(const Schema& schema, const Batch& records) {
  if (records.rows() == 0) return {};
  Layout layout{schema};
  const Buffer lines = formats::jsonl_encoder(layout, formats::Content::records)
                           ->encode({.ops = std::vector(records.rows(), Op::insert), .after = records});
  return split(lines.view().substr(0, lines.size() - 1), '\n');
}

}  // namespace sluice::ops
