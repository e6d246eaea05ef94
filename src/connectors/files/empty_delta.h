#pragma once

#include <string>
#include <utility>

#include "record/source.h"

namespace sluice::connectors {

/// What stands for a file that has not come: it changes nothing, and implies no delete.
class EmptyDelta final : public Source {
 public:
  EmptyDelta(Schema schema, std::string name) : schema_(std::move(schema)), name_(std::move(name)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  Piece next() override { return {}; }
  [[nodiscard]] std::string locate(uint32_t /*line*/) const override { return name_; }
  [[nodiscard]] Coverage coverage() const override { return Coverage::delta; }

 private:
  Schema schema_;
  std::string name_;
};

}  // namespace sluice::connectors
