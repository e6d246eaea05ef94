#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/parallel.h"
#include "formats/input_limits.h"
#include "formats/json_parser.h"
#include "formats/json_splitter.h"
#include "formats/readers.h"

namespace sluice::formats {
namespace {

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

/// Of columns, by folded name.
using Places = std::map<std::string, size_t>;

/// Puts the members of records into a batch. A column whose name has dots may stand for a member of a member.
class JsonFiller {
 public:
  JsonFiller(const Places& places, Batch& batch)
      : places_(places),
        arena_(batch.add_arena()),
        storage_(places.size()),
        rows_seen_(places.size()),
        top_(arena_, "") {
    for (Value*& column : storage_) std::fill_n(column = batch.add_column().data(), batch.rows(), Value::absent());
  }

  /// As `JsonParser::parse`.
  void fill(size_t row, std::string_view record) { fill(top_, row, record); }

  void clear(size_t row) {
    for (Value* column : storage_) column[row] = Value::null();
  }

 private:
  struct Level;

  /// Where one spelling's values go, and the last row in which its column was met, plus one.
  struct Target {
    Value* values = nullptr;
    size_t* rows_seen = nullptr;
    /// Null unless a column lies within it.
    std::unique_ptr<Level> inner;
  };

  /// The record itself, or what is nested in one of its members.
  struct Level {
    Level(Arena& arena, std::string start) : parser(arena), prefix(std::move(start)) {}

    JsonParser parser;
    std::string prefix;
    Spellings spellings;
    std::vector<Target> targets;
  };

  void fill(Level& level, size_t row, std::string_view text) {
    const bool is_array = &level != &top_ && text.starts_with('[');
    size_t position = 0;
    std::string index;
    for (const auto& [member, value] : is_array ? level.parser.parse_items(text) : level.parser.parse(text)) {
      const std::string_view name = is_array ? index = std::to_string(position) : member;
      const size_t number = level.spellings.number_of(name, position++);
      if (number == level.targets.size()) level.targets.push_back(target_of(level.prefix + fold_name(name)));
      const Target& target = level.targets[number];
      store(target, row, name, value);
      if (target.inner && value.kind == Kind::json) fill(*target.inner, row, value.view());
    }
  }

  Target target_of(const std::string& name) {
    const auto found = places_.find(name);
    Target target = found == places_.end() ? Target{} : Target{storage_[found->second], &rows_seen_[found->second]};
    const std::string prefix = name + ".";
    const auto inner = places_.lower_bound(prefix);
    if (inner != places_.end() && inner->first.starts_with(prefix))
      target.inner = std::make_unique<Level>(arena_, prefix);
    return target;
  }

  static void store(const Target& target, size_t row, std::string_view name, Value value) {
    if (target.values == nullptr) return;
    if (std::exchange(*target.rows_seen, row + 1) > row) {
      fail("the member {} appears twice; names match whatever their letter case", quoted_value(name));
    }
    if (value.size > limits::field_bytes)
      throw Error(too_long("the member " + quoted_value(name), limits::field_bytes));
    target.values[row] = value;
  }

  const Places& places_;
  Arena& arena_;
  std::vector<Value*> storage_;
  std::vector<size_t> rows_seen_;
  Level top_;
};

using Split = std::unique_ptr<JsonSplitter> (*)(TextReader&, const ReadOptions&);

class JsonSource : public Source {
 public:
  JsonSource(std::unique_ptr<ByteReader> bytes, const ReadOptions& options, Split split)
      : text_(std::move(bytes), options.encoding), piece_bytes_(options.piece_bytes), splitter_(split(text_, options)) {
    for (const std::string& name : options.columns) add_column(name, true);

    if (!schema_.empty()) return;
    find_columns();
    text_.rewind();
    splitter_ = split(text_, options);
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    auto records = take(rows_per_batch(schema_.size()));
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

  void add_column(const std::string& name, bool is_presumed) {
    if (!columns_.try_emplace(fold_name(name), schema_.size()).second) return;
    if (schema_.size() == limits::columns) {
      fail("{} has more than {}, which is the limit. List those to read in `columns`.", text_.name(),
           counted(limits::columns, "column"));
    }
    schema_.add({.name = std::string(trim(name)), .type = Type::any, .is_presumed = is_presumed});
  }

  void find_columns() {
    bool has_records = false;
    run_ordered(cpu_allowance(), [&]() -> Work {
      auto records = take(rows_per_batch(1));
      if (!records) return {};
      has_records = true;
      return [this, records = std::move(records)](unsigned) -> Finish {
        return [this, names = names_in(*records)] {
          for (const std::string& name : names) add_column(name, false);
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

  [[nodiscard]] Batch decode(const std::shared_ptr<JsonText>& records) const {
    Batch batch(records->ends.size());
    batch.keep(records);
    JsonFiller filler(columns_, batch);
    for_each_record(*records, [&](size_t row) { filler.fill(row, records->record(row)); });
    batch.lines = std::move(records->lines);
    return batch;
  }

  TextReader text_;
  size_t piece_bytes_;
  std::unique_ptr<JsonSplitter> splitter_;
  Schema schema_;
  Places columns_;
};

}  // namespace

std::unique_ptr<Source> read_json(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<JsonSource>(std::move(bytes), options, split_array);
}

std::unique_ptr<Source> read_jsonl(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<JsonSource>(std::move(bytes), options, split_lines);
}

Batch decode_json_values(std::span<const Value> values, const ReadOptions& options, const OnFault& on_fault) {
  Places places;
  for (const std::string& name : options.columns) places.emplace(fold_name(name), places.size());
  size_t bytes = 0;
  for (const Value value : values) bytes += value.size + 1;
  // With room for all, so that no value moves.
  const auto text = std::make_shared<Buffer>(bytes);
  Batch batch(values.size());
  batch.keep(text);
  JsonFiller filler(places, batch);
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row].is_null()) continue;
    const std::string_view record = trim(values[row].view());
    const size_t start = text->size();
    text->append(record);
    text->push_back('\n');
    try {
      if (record.starts_with('[')) fail("it is an array. Set `many = true` to take each of its objects as a record.");
      if (!record.starts_with('{')) fail("it is not a JSON object");
      filler.fill(row, text->view().substr(start, record.size()));
    } catch (const Error& error) {
      on_fault(row, error.what());
      filler.clear(row);
    }
  }
  return batch;
}

}  // namespace sluice::formats
