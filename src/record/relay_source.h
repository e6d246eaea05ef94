#pragma once

#include <memory>
#include <string>
#include <utility>

#include "record/source.h"

namespace sluice {

/// The base of a source that is another one in all that it does not override.
class RelaySource : public Source {
 public:
  explicit RelaySource(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  [[nodiscard]] const Schema& schema() const override { return source_->schema(); }
  Piece next() override { return source_->next(); }
  [[nodiscard]] std::string locate(uint32_t line) const override { return source_->locate(line); }
  [[nodiscard]] Coverage coverage() const override { return source_->coverage(); }

 private:
  std::unique_ptr<Source> source_;
};

}  // namespace sluice
