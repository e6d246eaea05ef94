#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "formats/write_options.h"
#include "record/change.h"

namespace sluice::formats {

/// What an output tells of each change.
enum class Content {
  records,  ///< Only the record.
  changes,  ///< The operation too and, where the format can nest, the key and the old record.
};

/// Where a format that cannot nest puts the operation.
constexpr std::string_view op_column = "_op";

/// Turns one load's changes into bytes. A whole output is `opening`, the batches with `separator` between them, then
/// `closing`. Thread-safe.
class Encoder {
 public:
  virtual ~Encoder() = default;

  [[nodiscard]] virtual std::string opening() const { return {}; }
  /// Throws for a value that the format cannot hold.
  [[nodiscard]] virtual Buffer encode(const Changes& changes) const = 0;
  [[nodiscard]] virtual std::string separator() const { return {}; }
  [[nodiscard]] virtual std::string closing(bool /*any_records*/) const { return {}; }

  /// Where the line feed is that ends the first record of `encoded`, which `WriteOptions::stands_alone`.
  [[nodiscard]] virtual size_t end_of_record(std::string_view encoded) const { return encoded.find('\n'); }
};

/// These throw if the options do not suit the layout.
std::unique_ptr<Encoder> csv_encoder(const Layout& layout, Content content, const WriteOptions& options = {});
std::unique_ptr<Encoder> fixed_encoder(const Layout& layout, Content content, const WriteOptions& options);
std::unique_ptr<Encoder> xml_encoder(const Layout& layout, Content content, const WriteOptions& options = {});
std::unique_ptr<Encoder> bytes_encoder(const Layout& layout, Content content);

/// For a report that sets several loads side by side, and so may have more columns than a Schema can.
std::unique_ptr<Encoder> wide_csv_encoder(std::vector<std::string> names, Content content, const WriteOptions& options);

/// There is no opening, separator or closing.
std::unique_ptr<Encoder> jsonl_encoder(const Layout& layout, Content content);

/// The same objects in one array.
std::unique_ptr<Encoder> json_encoder(const Layout& layout, Content content);

/// `text` in quotes, as those two write it.
std::string json_string(std::string_view text);
void append_json_string(Buffer& json, std::string_view text);

/// What `encoder` writes, in another encoding than UTF-8.
std::unique_ptr<Encoder> recoding(std::unique_ptr<Encoder> encoder, Layout layout, std::string encoding);

/// Throws an Error that names the column and the record, and does not show the value. `fault` completes a sentence
/// about it: "holds a line break".
[[noreturn]] void fail_on_value(const Layout& layout, const Batch& records, size_t row, size_t column,
                                std::string_view fault);

}  // namespace sluice::formats
