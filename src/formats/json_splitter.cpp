#include "formats/json_splitter.h"

#include <algorithm>

#include "formats/input_limits.h"
#include "formats/json_envelope.h"
#include "formats/scan.h"

namespace sluice::formats {
namespace {

class SplitterBase : public JsonSplitter {
 protected:
  explicit SplitterBase(TextReader& text) : text_(text) {}

  /// The start of the text that `measure` finds to be one record, or all that is left if it finds none.
  template <class Measure>
  std::string_view peek_record(Measure measure) {
    for (size_t window = 1024;; window = std::min(2 * window, limits::row_bytes)) {
      const std::string_view next = text_.peek(window);
      if (const size_t size = measure(next); size > 0) return next.substr(0, size);
      if (next.size() < window) return next;
      if (window == limits::row_bytes) fail("{}: {}", locate(line_), too_long("the record", limits::row_bytes));
    }
  }

  void count_line() { check_row_count(text_.name(), ++line_); }

  TextReader& text_;
  uint32_t line_ = 0;
};

class ArraySplitter : public SplitterBase {
 public:
  ArraySplitter(TextReader& text, const std::string& pointer) : SplitterBase(text), envelope_(text, pointer) {
    envelope_.enter();
  }

  std::string_view next(uint32_t& line) override {
    if (has_ended_) return {};
    if (envelope_.look() == ']') {
      text_.skip(1);
      envelope_.leave();
      has_ended_ = true;
      return {};
    }
    if (line_ > 0) {
      expect(',', "a comma or a closing bracket must follow this record");
      text_.skip(1);
      if (envelope_.look() == ']') fail("{}: JSON allows no comma after the last record", locate(line_));
    }
    count_line();
    expect('{', "a record must be a JSON object");
    line = line_;
    const std::string_view record = peek_record(json_container_size);
    text_.skip(record.size());
    return record;
  }

  [[nodiscard]] std::string locate(uint32_t line) const override {
    return fmt::format("{}, record {}", text_.name(), line);
  }

 private:
  void expect(char byte, std::string_view otherwise) {
    const char next = envelope_.look();
    if (next == byte) return;
    fail("{}: {}", locate(line_),
         next == '\0' ? "the file is cut short here, or a quote or bracket is left open" : otherwise);
  }

  JsonEnvelope envelope_;
  bool has_ended_ = false;
};

/// The size of the first line with its end, or 0 if that is not in `text`.
size_t line_size(std::string_view text) {
  const size_t feed = text.find('\n');
  const size_t carriage = text.substr(0, feed).find('\r');
  if (carriage == std::string_view::npos) return feed + 1;
  if (feed != std::string_view::npos && text.find_first_not_of('\r', carriage) == feed) return feed + 1;
  return carriage + 2 < text.size() ? carriage + 1 : 0;
}

class LineSplitter : public SplitterBase {
 public:
  explicit LineSplitter(TextReader& text) : SplitterBase(text) {}

  std::string_view next(uint32_t& line) override {
    while (!text_.peek(1).empty()) {
      count_line();
      const std::string_view whole = peek_record(line_size);
      text_.skip(whole.size());
      const std::string_view record = trim(whole);
      if (record.empty() || record == "\x1A") continue;
      has_records_ = true;
      line = line_;
      return record;
    }
    if (!has_records_) fail("{} is empty, and that cannot be told from a failed export", text_.name());
    return {};
  }

  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}:{}", text_.name(), line); }

 private:
  bool has_records_ = false;
};

}  // namespace

std::unique_ptr<JsonSplitter> split_array(TextReader& text, const ReadOptions& options) {
  return std::make_unique<ArraySplitter>(text, options.records);
}

std::unique_ptr<JsonSplitter> split_lines(TextReader& text, const ReadOptions& /*options*/) {
  return std::make_unique<LineSplitter>(text);
}

}  // namespace sluice::formats
