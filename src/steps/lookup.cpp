#include "base/text.h"
#include "diff/entry.h"
#include "steps/columns.h"
#include "steps/faults.h"
#include "steps/join.h"
#include "steps/lookup_settings.h"
#include "steps/record_steps.h"

namespace sluice::steps {
namespace {

class Lookup final : public Step {
 public:
  Lookup(const LookupSettings& settings, std::span<const Schema> inputs, const Context& context)
      : settings_(settings),
        context_(context),
        inputs_{inputs[0], has_codes() ? settings.codes_schema() : inputs[1]},
        join_(settings.on, inputs_, 1, has_codes() ? "`codes`" : quoted_value(settings.with)),
        schema_(inputs[0]) {
    choose_columns();
    codec_.emplace(taken_);
    within("`default`", [&] { store_defaults(); });
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Finish gather(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    Join::Entries entries = join_.prepare(batch);
    auto encoded = std::make_shared<diff::EncodedRows>(codec_->encode(entries.records.project(sources_)));
    return [this, entries = std::move(entries), encoded] {
      if (context_.spares) join_.add_rejected(entries.rejected);
      const std::vector<uint32_t> numbers = join_.add(entries.keys);
      for (size_t row = 0; row < numbers.size(); ++row) {
        if (numbers[row] == rows_.size()) {
          rows_.push_back(encoded->rows[row].data());
        } else if (settings_.duplicates == diff::OnDuplicate::last) {
          rows_[numbers[row]] = encoded->rows[row].data();
        } else if (settings_.duplicates == diff::OnDuplicate::fail) {
          refuse_repeat(entries.records, row);
        }
      }
      storage_->push_back(std::move(encoded->bytes));
    };
  }

  std::unique_ptr<Source> end_gathering() override {
    if (has_codes()) gather(1, settings_.codes_table(), 0)();
    join_.end_table();
    return nullptr;
  }

  Applied apply(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    if (!doubtful_clash_.empty()) refuse_clash(doubtful_clash_);
    const std::vector<uint32_t> matches = join_.find(batch);
    Batch output = batch;
    output.keep(storage_);
    const Batch found = codec_->decode(rows_of(matches));
    for (size_t place = 0; place < targets_.size(); ++place)
      std::ranges::copy(found.column(place), put_column(output, targets_[place]).begin());

    const Faults faults = find_faults(batch, matches);
    output = faults.rejected_from(output, context_.spares);
    if (settings_.unmatched == Unmatched::drop) {
      Selection kept;
      for (uint32_t row = 0; row < output.rows(); ++row) {
        if (matches[row] < Join::blank || output.is_marked(row)) kept.push_back(row);
      }
      output = routed(output, kept, context_.withdraws);
    }
    return {{std::move(output)}, faults.telling(context_.reports.reject)};
  }

 private:
  [[nodiscard]] bool has_codes() const { return !settings_.codes.empty(); }

  [[nodiscard]] Faults find_faults(const Batch& batch, const std::vector<uint32_t>& matches) const {
    const auto lacks_match = [&](uint32_t row) { return matches[row] == KeyTable::absent && !batch.is_marked(row); };
    Faults faults(batch);
    if (settings_.unmatched == Unmatched::null || settings_.unmatched == Unmatched::drop) {
      // Its match has not gone, so neither a default nor a delete would be true.
      for (const uint32_t row : join_.find_rejected(batch)) {
        if (lacks_match(row))
          faults.add(row,
                     diff::describe_key(join_.own(), batch, row) + " may match a rejected record of " + join_.name());
      }
      return faults;
    }
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (!lacks_match(row)) continue;
      const std::string reason = diff::describe_key(join_.own(), batch, row) + " is not in " + join_.name();
      if (settings_.unmatched == Unmatched::fail) throw RecordError(batch.lines[row], reason);
      faults.add(row, reason);
    }
    return faults;
  }

  void choose_columns() {
    const Schema& table = inputs_[1];
    const auto named = within("in " + join_.name(), [&] { return indexes_in(inputs_, 1, settings_.take.firsts()); });
    for (size_t place = 0; place < named.size(); ++place) take(named[place], settings_.take.all[place].second);
    for (size_t index = 0; settings_.take.all.empty() && index < table.size(); ++index) {
      if (table[index].sensitive || std::ranges::count(join_.theirs().key, index) != 0) continue;
      // Where only the data can tell the columns, validation may have expected this one of the wrong input.
      const auto own = schema_.find(table[index].name);
      if (own && schema_[*own].type == Type::any) {
        doubtful_clash_ = table[index].name;
      } else {
        take(index, table[index].name);
      }
    }
  }

  void take(size_t source, const std::string& name) {
    if (!has_codes() && schema_.find(name)) refuse_clash(name);
    Column column = inputs_[1][source];
    column.name = name;
    for (const size_t index : join_.own().key) column.sensitive |= inputs_[0][index].sensitive;
    taken_.add(column);
    sources_.push_back(source);
    targets_.push_back(put_column(schema_, std::move(column)));
  }

  [[noreturn]] void refuse_clash(const std::string& name) const {
    fail(
        "the records have a column {0} already, and {1} would add another. List the columns in `take`, or rename it "
        "there: `take = {{ {2} = \"other_name\" }}`.",
        quoted_value(name), join_.name(), printable(name));
  }

  [[noreturn]] void refuse_repeat(const Batch& table, size_t row) const {
    const std::string repeat =
        fmt::format("{} is in {} more than once.", diff::describe_key(join_.theirs(), table, row), join_.name());
    if (has_codes()) throw Error(repeat);
    throw RecordError(table.lines[row], repeat + " Add a column to `on`, or set `duplicates`.");
  }

  void store_defaults() {
    std::vector<std::optional<config::Scalar>> values(taken_.size(), settings_.defaults.for_all);
    for (const auto& [name, value] : settings_.defaults.by_column) {
      if (const auto place = taken_.find(name)) {
        values[*place] = value;
        continue;
      }
      if (settings_.take.all.empty()) indexes_in(inputs_, 1, {&name, 1});
      if (doubtful_clash_.empty()) fail("{} is not among the columns that are taken.", quoted_value(name));
    }
    BatchBuilder builder(taken_.size());
    for (size_t place = 0; place < taken_.size(); ++place)
      builder.add(values[place] ? value_for(taken_[place], *values[place]).at(0, 0) : Value::null());
    builder.end_row(0);
    diff::EncodedRows encoded = codec_->encode(builder.take());
    default_row_ = encoded.rows.front();
    storage_->push_back(std::move(encoded.bytes));
  }

  [[nodiscard]] std::vector<diff::Row> rows_of(const std::vector<uint32_t>& matches) const {
    // In two loops, so that no cache miss waits for another.
    std::vector<const char*> starts(matches.size());
    for (size_t row = 0; row < matches.size(); ++row)
      starts[row] = matches[row] < Join::blank ? rows_[matches[row]] : default_row_.data();
    std::vector<diff::Row> rows(matches.size());
    for (size_t row = 0; row < matches.size(); ++row) {
      if (matches[row] != Join::blank) rows[row] = diff::row_at(starts[row]);
    }
    return rows;
  }

  LookupSettings settings_;
  Context context_;
  std::vector<Schema> inputs_;
  Join join_;
  Schema schema_;
  std::string doubtful_clash_;

  /// The columns that are taken, and where each is in the table and in the output.
  Schema taken_;
  std::vector<size_t> sources_;
  std::vector<size_t> targets_;

  std::optional<diff::RowCodec> codec_;
  std::shared_ptr<std::vector<Buffer>> storage_ = std::make_shared<std::vector<Buffer>>();
  /// By the number of their key.
  std::vector<const char*> rows_;
  diff::Row default_row_;
};

Definition read_lookup(config::Section& section) {
  const auto settings = LookupSettings::read(section);
  Definition definition{.bind = binder<Lookup>(settings), .filters = settings.unmatched == Unmatched::drop};
  if (!settings.with.empty()) definition.tables.push_back({settings.with, section.location("with")});
  return definition;
}

}  // namespace

StepType lookup_type() {
  return {"lookup", "Adds columns from the matching record of another extract, or from a table of codes.",
          config::shape_of<LookupSettings>(), read_lookup};
}

}  // namespace sluice::steps
