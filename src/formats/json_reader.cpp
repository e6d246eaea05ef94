#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "base/parallel.h"
#include "formats/input_limits.h"
#include "formats/json_parser.h"
#include "formats/json_splitter.h"
#include "formats/readers.h"

namespace sluice::formats {
namespace {

/// Bounds a batch of sparse records, whose absent members take room too.
constexpr size_t batch_cells = 65536;

/// Numbers the distinct spellings of member names, in the order met.
class Spellings {
 public:
  /// `position` is the member's place in its record. Most records are laid out like the one before.
  size_t number_of(std::string_view name, size_t position) {
    if (position < previous_.size() && previous_[position].first == name) return previous_[position].second;
    auto found = numbers_.find(name);
    if (found == numbers_.end()) found = numbers_.emplace(names_.emplace_back(name), numbers_.size()).first;
    if (position == previous_.size()) previous_.emplace_back();
    previous_[position] = *found;
    return found->second;
  }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, size_t> numbers_;
  std::vector<std::pair<std::string_view, size_t>> previous_;
};

using Split = std::unique_ptr<JsonSplitter> (*)(TextReader&, const ReadOptions&);

class JsonSource : public Source {
 public:
  JsonSource(std::unique_ptr<ByteReader> bytes, const ReadOptions& options, Split split)
      : text_(std::move(bytes), options.encoding), piece_bytes_(options.piece_bytes), splitter_(split(text_, options)) {
    for (const std::string& name : options.columns) add_column(name);
    if (!schema_.empty()) return;
    find_columns();
    text_.rewind();
    splitter_ = split(text_, options);
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    auto records = take(batch_cells / std::max<size_t>(schema_.size(), 1));
    if (!records) return {};
    return [this, records = std::move(records)] { return decode(records); };
  }

  [[nodiscard]] std::string locate(uint32_t line) const override { return splitter_->locate(line); }

 private:
  /// Null at the end.
  std::shared_ptr<JsonText> take(size_t most_records) {
    auto records = std::make_shared<JsonText>();
    records->bytes.reserve(piece_bytes_ + piece_bytes_ / 8);
    while (records->bytes.size() < piece_bytes_ && records->ends.size() < most_records) {
      uint32_t line = 0;
      const std::string_view record = splitter_->next(line);
      if (record.empty()) break;
      records->bytes.append(record);
      records->ends.push_back(static_cast<uint32_t>(records->bytes.size()));
      records->bytes.push_back('\n');
      records->lines.push_back(line);
    }
    return records->ends.empty() ? nullptr : records;
  }

  /// Calls `visit(row)` for each record, and adds its place to an Error.
  template <class Visit>
  void for_each_record(const JsonText& records, Visit visit) const {
    size_t row = 0;
    try {
      for (; row < records.ends.size(); ++row) visit(row);
    } catch (const Error& error) {
      const bool is_text = !find_invalid_utf8(records.record(row));
      fail("{}: {}", locate(records.lines[row]), is_text ? error.what() : text_.invalid_bytes_advice());
    }
  }

  void add_column(const std::string& name) {
    if (!columns_.try_emplace(fold_name(name), schema_.size()).second) return;
    if (schema_.size() == limits::columns) {
      fail("{} has more than {}, which is the limit. List those to read in `columns`.", text_.name(),
           counted(limits::columns, "column"));
    }
    schema_.add({.name = std::string(trim(name)), .type = Type::any});
  }

  void find_columns() {
    bool has_records = false;
    run_ordered(cpu_allowance(), [&]() -> Work {
      auto records = take(batch_cells);
      if (!records) return {};
      has_records = true;
      return [this, records = std::move(records)](unsigned) -> Finish {
        return [this, names = names_in(*records)] {
          for (const std::string& name : names) add_column(name);
        };
      };
    });
    if (has_records && schema_.empty()) fail("{}: no record has any member", text_.name());
  }

  [[nodiscard]] std::vector<std::string> names_in(const JsonText& records) const {
    Arena arena;
    JsonParser parser(arena);
    Spellings spellings;
    std::vector<std::string> names;
    for_each_record(records, [&](size_t row) {
      size_t position = 0;
      for (const JsonMember& member : parser.parse_names(records.record(row))) {
        if (spellings.number_of(member.name, position++) == names.size()) names.emplace_back(member.name);
      }
    });
    return names;
  }

  /// Where one spelling's values go, and the last row in which its column was met, plus one.
  struct Target {
    Value* values;
    size_t* rows_seen;
  };

  [[nodiscard]] Batch decode(const std::shared_ptr<JsonText>& records) const {
    Batch batch(records->ends.size());
    batch.keep(records);
    std::vector<Value*> storage(schema_.size());
    for (Value*& column : storage) std::fill_n(column = batch.add_column().data(), batch.rows(), Value::null());
    JsonParser parser(batch.add_arena());
    Spellings spellings;
    std::vector<Target> targets;
    std::vector<size_t> rows_seen(schema_.size());
    for_each_record(*records, [&](size_t row) {
      size_t position = 0;
      for (const auto& [name, value] : parser.parse(records->record(row))) {
        const size_t number = spellings.number_of(name, position++);
        if (number == targets.size()) {
          const auto found = columns_.find(fold_name(name));
          targets.push_back(found == columns_.end() ? Target{}
                                                    : Target{storage[found->second], &rows_seen[found->second]});
        }
        store(targets[number], row, name, value);
      }
    });
    batch.lines = std::move(records->lines);
    return batch;
  }

  static void store(Target target, size_t row, std::string_view name, Value value) {
    if (target.values == nullptr) return;
    if (std::exchange(*target.rows_seen, row + 1) > row) {
      fail("the member {} appears twice; names match whatever their letter case", quoted_value(name));
    }
    if (value.size > limits::field_bytes)
      throw Error(too_long("the member " + quoted_value(name), limits::field_bytes));
    target.values[row] = value;
  }

  TextReader text_;
  size_t piece_bytes_;
  std::unique_ptr<JsonSplitter> splitter_;
  Schema schema_;
  /// Places in `schema_`, by folded name.
  std::unordered_map<std::string, size_t> columns_;
};

}  // namespace

std::unique_ptr<Source> read_json(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<JsonSource>(std::move(bytes), options, split_array);
}

std::unique_ptr<Source> read_jsonl(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<JsonSource>(std::move(bytes), options, split_lines);
}

}  // namespace sluice::formats
