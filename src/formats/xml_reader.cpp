#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "formats/encoder.h"
#include "formats/input_limits.h"
#include "formats/readers.h"
#include "formats/xml_columns.h"
#include "formats/xml_record.h"

namespace sluice::formats {
namespace {

/// The columns to read, by folded name.
struct Wanted {
  std::map<std::string, size_t> columns;
  std::set<std::string> arrays;
};

/// Puts the records of one piece into a batch.
class XmlFiller final : public XmlRecords {
 public:
  XmlFiller(const Wanted& wanted, Batch& batch)
      : wanted_(wanted), arena_(batch.add_arena()), rows_seen_(wanted.columns.size()) {
    while (batch.width() < wanted.columns.size()) {
      columns_.push_back(batch.add_column());
      std::ranges::fill(columns_.back(), Value::absent());
    }
  }

 private:
  /// What becomes of the nodes of one branch.
  struct Target {
    std::optional<size_t> column;
    bool is_array;
    bool has_columns_within;
  };

  void take(size_t row) override {
    row_ = row;
    for (const XmlNode& node : nodes()) {
      if (node.branch->number == targets_.size()) targets_.push_back(target_for(*node.branch));
    }
    const XmlNode& record = nodes().front();
    if (record.has_words && target_of(record).column) put(record, Value::of(Kind::text, text_of(record)));
    take_parts(0);
  }

  [[nodiscard]] const Target& target_of(const XmlNode& node) const { return targets_[node.branch->number]; }

  [[nodiscard]] Target target_for(const XmlBranch& branch) const {
    std::string name = fold_name(branch.is_attribute ? branch.attribute_column() : branch.column);
    if (!wanted_.columns.contains(name)) name = fold_name(branch.column);
    const auto own = wanted_.columns.find(name);
    const auto inner = wanted_.columns.lower_bound(name + '.');
    return {own == wanted_.columns.end() ? std::nullopt : std::optional(own->second), wanted_.arrays.contains(name),
            inner != wanted_.columns.end() && inner->first.starts_with(name + '.')};
  }

  void take_parts(size_t parent) {
    for (size_t index = parent + 1; index < nodes()[parent].end; index = nodes()[index].end) {
      const XmlNode& node = nodes()[index];
      const Target& target = target_of(node);
      if (node.is_repeat) continue;
      if (node.next_alike != 0 && (target.has_columns_within || (target.column && !target.is_array))) {
        fail("the record has `{}` more than once. List it in `arrays`, and in `columns` in place of its parts.",
             printable(node.branch->column));
      }
      if (target.column) put(node, value_of(index, target.is_array));
      if (target.has_columns_within) take_parts(index);
    }
  }

  Value value_of(size_t index, bool is_array) {
    const XmlNode& node = nodes()[index];
    if (!is_array && (node.has_words || !node.has_elements)) {
      return node.is_nil && !node.has_words ? Value::null() : Value::of(Kind::text, text_of(node));
    }
    json_.clear();
    write_member(index);
    return Value::of(is_array ? Kind::json : Kind::text, json_.view());
  }

  void put(const XmlNode& node, Value value) {
    const size_t column = *target_of(node).column;
    if (std::exchange(rows_seen_[column], row_ + 1) > row_) {
      fail(
          "two parts of the record are both `{}`. Names match whatever their letter case; to tell an attribute from "
          "an element, put @ before its name in `columns`.",
          printable(node.branch->column));
    }
    if (value.size > limits::field_bytes) {
      throw Error(too_long(fmt::format("`{}`", printable(node.branch->column)), limits::field_bytes));
    }
    columns_[column][row_] = arena_.copy(value);
  }

  /// A node, and its siblings of the same name.
  void write_member(size_t index) {
    if (nodes()[index].next_alike == 0 && !target_of(nodes()[index]).is_array) return write_node(index);
    for (char before = '['; index != 0; before = ',', index = nodes()[index].next_alike) {
      json_.push_back(before);
      write_node(index);
    }
    json_.push_back(']');
  }

  void write_node(size_t index) {
    const XmlNode& node = nodes()[index];
    if (node.end == index + 1) {
      return node.is_nil && !node.has_words ? json_.append("null") : append_json_string(json_, text_of(node));
    }
    char before = '{';
    const auto write_name = [&](std::string_view name) {
      json_.push_back(std::exchange(before, ','));
      append_json_string(json_, name);
      json_.push_back(':');
    };
    for (size_t part = index + 1; part < node.end; part = nodes()[part].end) {
      if (nodes()[part].is_repeat) continue;
      const XmlBranch& branch = *nodes()[part].branch;
      if (branch.is_attribute && has_element(index, branch.name)) {
        write_name("@" + branch.name);
      } else {
        write_name(branch.name);
      }
      write_member(part);
    }
    if (node.has_words) {
      write_name("#text");
      append_json_string(json_, text_of(node));
    }
    json_.push_back('}');
  }

  [[nodiscard]] bool has_element(size_t parent, const std::string& name) const {
    const size_t end = nodes()[parent].has_elements ? nodes()[parent].end : 0;
    for (size_t part = parent + 1; part < end; part = nodes()[part].end) {
      if (!nodes()[part].branch->is_attribute && nodes()[part].branch->name == name) return true;
    }
    return false;
  }

  const Wanted& wanted_;
  Arena& arena_;
  std::vector<std::span<Value>> columns_;
  /// By the number of their branch.
  std::vector<Target> targets_;
  /// For each column, the last row that gave it a value, plus one.
  std::vector<size_t> rows_seen_;
  size_t row_ = 0;
  Buffer json_;
};

/// A record is known by its line until two share one. From there on they are counted.
class Numbering {
 public:
  uint32_t number(uint64_t line) {
    ++records_;
    if (first_counted_ == 0 && (line <= last_ || line > limits::rows)) {
      excess_ = last_ + 1 - records_;
      first_counted_ = last_ + 1;
    }
    return last_ = first_counted_ == 0 ? static_cast<uint32_t>(line) : last_ + 1;
  }

  /// Thread-safe.
  [[nodiscard]] std::string locate(const std::string& file, uint32_t number) const {
    if (first_counted_ == 0 || number < first_counted_) return fmt::format("{}:{}", file, number);
    return fmt::format("{}, record {}", file, number - excess_);
  }

 private:
  uint32_t records_ = 0;
  uint32_t last_ = 0;
  std::atomic<uint32_t> excess_ = 0;
  std::atomic<uint32_t> first_counted_ = 0;
};

class XmlSource final : public Source {
 public:
  XmlSource(std::unique_ptr<ByteReader> bytes, ReadOptions options) : text_(std::move(bytes), options.encoding) {
    const bool are_listed = !options.columns.empty();
    if (!are_listed) {
      find_xml_columns(text_, options);
      text_.rewind();
    }
    for (Column column : xml_columns(options)) {
      column.is_presumed = are_listed;
      schema_.add(std::move(column));
    }
    for (const Column& column : schema_) wanted_.columns.emplace(fold_name(column.name), wanted_.columns.size());
    for (const std::string& name : options.arrays) wanted_.arrays.insert(fold_name(name));
    splitter_.emplace(text_, RecordPath(options.records), options.piece_bytes);
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] std::string locate(uint32_t line) const override { return numbering_.locate(text_.name(), line); }

  Piece next() override {
    std::shared_ptr<XmlText> piece = splitter_->next(rows_per_batch(schema_.size()));
    if (!piece) return {};
    Batch outline(piece->records.size());
    outline.lines.reserve(outline.rows());
    for (const XmlText::Record& record : piece->records) outline.lines.push_back(numbering_.number(record.line));
    return [this, piece = std::move(piece), batch = std::move(outline)]() mutable {
      XmlFiller(wanted_, batch).read(*piece, text_);
      return std::move(batch);
    };
  }

 private:
  TextReader text_;
  std::optional<XmlSplitter> splitter_;
  Schema schema_;
  Wanted wanted_;
  Numbering numbering_;
};

}  // namespace

Schema xml_columns(const ReadOptions& options) {
  Schema schema = declared_columns(options.columns, Type::text);
  for (const std::string& name : options.arrays) {
    if (const auto index = schema.find(name)) schema[*index].type = Type::any;
  }
  return schema;
}

std::unique_ptr<Source> read_xml(std::unique_ptr<ByteReader> bytes, const ReadOptions& options) {
  return std::make_unique<XmlSource>(std::move(bytes), options);
}

}  // namespace sluice::formats
