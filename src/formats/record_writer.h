#pragma once

#include <memory>
#include <optional>

#include "formats/bytes.h"
#include "formats/encoder.h"
#include "formats/gzip.h"

namespace sluice::formats {

/// Makes one output from batches that are prepared on many threads.
class RecordWriter {
 public:
  /// `output` gets no bytes before the first `write` or `finish`.
  RecordWriter(std::unique_ptr<Encoder> encoder, bool gzip, ByteWriter& output);

  /// The costly part. Thread-safe.
  [[nodiscard]] Chunk prepare(const Changes& changes) const;

  void write(const Chunk& chunk);
  void finish();

  [[nodiscard]] bool has_records() const { return has_records_; }

 private:
  void begin();
  void write_text(std::string_view text);

  std::unique_ptr<Encoder> encoder_;
  bool compresses_;
  ByteWriter& output_;
  std::optional<GzipWriter> gzip_;
  bool has_records_ = false;
};

}  // namespace sluice::formats
