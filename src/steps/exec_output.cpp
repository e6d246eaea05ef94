#include "steps/exec_output.h"

#include <algorithm>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/readers.h"
#include "formats/text_reader.h"
#include "net/tls.h"
#include "record/cast.h"
#include "record/number_text.h"
#include "record/relay_source.h"
#include "record/time_text.h"

namespace sluice::steps {
namespace {

/// A program that is caught in a loop would otherwise fill the disk long before its timeout.
constexpr uint64_t free_output_bytes = 1024 * limits::mebibyte;

/// Whether it is as the JSON encoder would have written a value of that type.
bool fits(Value value, Type type) {
  if (value.is_null()) return true;
  const bool is_text = value.kind == Kind::text;
  const bool is_number = value.kind == Kind::number;
  switch (type) {
    case Type::text: return is_text;
    case Type::integer: return is_number && is_plain_integer(value.view());
    case Type::decimal: return is_number && is_plain_decimal(value.view());
    case Type::boolean: return value.kind == Kind::boolean;
    case Type::date: return is_text && is_plain_date(value.view());
    case Type::timestamp: return is_text && is_plain_timestamp(value.view());
    case Type::real: return is_number;
    case Type::binary: return is_text && (value.size == 0 || !net::from_base64(value.view()).empty());
    case Type::any: break;
  }
  return true;
}

/// Makes each column of `schema` untyped, unless all that `source` has for it fits.
void loosen_misfits(Schema& schema, Source& source, unsigned threads, const std::function<void()>& check) {
  const Schema hoped = schema;
  run_ordered(threads, [&]() -> Work {
    check();
    Piece piece = source.next();
    if (!piece) return {};
    return [&, piece = std::move(piece)](unsigned) -> Finish {
      const Batch batch = piece();
      std::vector<size_t> misfits;
      for (size_t index = 0; index < hoped.size(); ++index) {
        const auto suits = [type = hoped[index].type](Value value) { return fits(value, type); };
        if (!std::ranges::all_of(batch.column(index), suits)) misfits.push_back(index);
      }
      return [&schema, misfits = std::move(misfits)] {
        for (const size_t index : misfits) {
          schema[index].type = Type::any;
          schema[index].native_type.clear();
        }
      };
    };
  });
}

Cast cast_to(const Schema& schema, bool is_known_to_fit) {
  Schema untyped = schema;
  std::vector<std::pair<std::string, Type>> types;
  for (size_t index = 0; index < schema.size() && !is_known_to_fit; ++index) {
    if (schema[index].type > Type::timestamp) continue;
    types.emplace_back(schema[index].name, schema[index].type);
    untyped[index].type = Type::any;
  }
  return {untyped, types, {}};
}

/// Gives JSON's values back the types that they were sent with.
class TypedSource final : public RelaySource {
 public:
  TypedSource(std::unique_ptr<Source> json, Schema schema, bool is_known_to_fit)
      : RelaySource(std::move(json)), schema_(std::move(schema)), cast_(cast_to(schema_, is_known_to_fit)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    Piece piece = RelaySource::next();
    if (!piece) return {};
    return [this, piece = std::move(piece)] {
      try {
        return restore(piece());
      } catch (const RecordError& error) {
        fail("{}: {}. A column keeps the type that it came with, so give a value of another type a new name",
             locate(error.line()), error.what());
      }
    };
  }

 private:
  [[nodiscard]] Batch restore(const Batch& given) const {
    Batch batch = cast_.apply(given);
    for (size_t index = 0; index < schema_.size(); ++index) {
      const Type type = schema_[index].type;
      if (type != Type::real && type != Type::binary) continue;
      Arena& arena = batch.add_arena();
      const std::span<Value> restored = batch.replace_column(index);
      for (size_t row = 0; row < given.rows(); ++row) {
        const Value value = restored[row] = given.at(row, index);
        if (!fits(value, type)) {
          throw RecordError(given.lines[row], fmt::format("column {} is not {}", quoted_value(schema_[index].name),
                                                          type == Type::real ? "a number" : "in base64"));
        }
        if (type == Type::binary && !value.is_null())
          restored[row] = arena.copy(Kind::binary, net::from_base64(value.view()));
      }
    }
    return batch;
  }

  Schema schema_;
  Cast cast_;
};

}  // namespace

Schema ProgramOutput::declared_columns(const std::vector<std::string>& names, const Schema& input, bool knows_secrets) {
  Schema schema;
  for (const std::string& name : names) {
    const auto found = input.find(name);
    Column column = found ? input[*found] : Column{.type = Type::any, .sensitive = knows_secrets};
    column.name = name;
    schema.add(std::move(column));
  }
  return schema;
}

void ProgramOutput::add(std::string_view bytes, uint64_t bytes_sent) {
  if (!bytes_) bytes_.emplace(name_);
  bytes_->write(bytes);
  for (size_t at = 0;; is_within_record_ = !is_within_record_) {
    at = is_within_record_ ? bytes.find('\n', at) : bytes.find_first_not_of(" \t\r\n", at);
    if (at == std::string_view::npos) break;
    if (is_within_record_) continue;
    ++records_;
    const bool is_object = bytes[at] == '{' || (records_ == 1 && bytes[at] == formats::utf8_mark.front());
    if (!is_object && first_stray_ == 0) first_stray_ = records_;
  }
  // A short text may be a program's last words, and then its exit code says more.
  if (bytes_->size() > limits::mebibyte) check_strays();
  if (bytes_->size() > free_output_bytes + limits::inflation * bytes_sent)
    fail("{} is larger than 1 GiB and {} times its input, which is the limit", name_, limits::inflation);
}

void ProgramOutput::check_strays() const {
  if (first_stray_ == 0) return;
  fail("{}, record {}: each line must be one JSON object. Have the program write any other text to its standard error",
       name_, first_stray_);
}

std::unique_ptr<Source> ProgramOutput::parse(std::vector<std::string> columns) const {
  return formats::read_jsonl(std::make_unique<formats::ScratchBytes>(bytes_.value()), {.columns = std::move(columns)});
}

std::unique_ptr<Source> ProgramOutput::read(const Schema& declared, const Schema& input, unsigned threads,
                                            const std::function<void()>& check) const {
  check_strays();
  if (records_ == 0) return nullptr;
  std::unique_ptr<Source> json = parse(declared.names());
  if (!declared.empty()) return std::make_unique<TypedSource>(std::move(json), declared, false);

  Schema found = declared_columns(json->schema().names(), input, false);
  if (std::ranges::any_of(found, [](const Column& column) { return column.type != Type::any; }))
    loosen_misfits(found, *parse(found.names()), threads, check);
  return std::make_unique<TypedSource>(std::move(json), std::move(found), true);
}

}  // namespace sluice::steps
