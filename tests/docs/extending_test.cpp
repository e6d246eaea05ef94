// The two examples of docs/architecture.md, which quotes them.
#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "config/settings.h"
#include "connectors/agent.h"
#include "support/expect.h"
#include "support/records.h"
#include "support/steps.h"
#include "support/temp_folder.h"

namespace sluice::steps {
namespace {

struct DigitsSettings {
  std::string column;

  static void describe(config::Fields<DigitsSettings>& fields) {
    fields.required("column", &DigitsSettings::column, "The column to strip.");
  }
};

class Digits final : public Step {
 public:
  Digits(const DigitsSettings& settings, std::span<const Schema> inputs, const Context& /*context*/)
      : schema_(inputs[0]), column_(schema_.index_of(settings.column)) {
    schema_[column_].type = Type::text;
  }

  [[nodiscard]] std::vector<Schema> outputs() const override { return {schema_}; }

  Applied apply(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    Batch result = batch;
    Arena& arena = result.add_arena();
    std::ranges::transform(batch.column(column_), result.replace_column(column_).begin(), [&](Value value) {
      std::string text(value.view());
      std::erase_if(text, [](char letter) { return letter < '0' || letter > '9'; });
      return value.is_null() ? value : arena.copy(Kind::text, text);
    });
    return {{result}};
  }

 private:
  Schema schema_;
  size_t column_;
};

StepType digits_type() {
  return {"digits", "Keeps only the digits of a column.", config::shape_of<DigitsSettings>(),
          [](config::Section& section) -> Definition {
            return {.bind = binder<Digits>(config::read<DigitsSettings>(section))};
          }};
}

TEST(Extending, StepKeepsDigitsAndNulls) {
  const Schema schema = test::text_schema({"id", "phone"});
  const auto step = test::make_step(digits_type(), "column = 'Phone'", {schema});
  const Batch batch = test::make_batch(schema, {{"a-1", "(555) 010-7"}, {"a-2", std::nullopt}});
  EXPECT_EQ(test::rows_of(test::through(*step, batch)), (test::Table{{"a-1", "5550107"}, {"a-2", std::nullopt}}));
  EXPECT_FAILS(test::make_step(digits_type(), "column = 'phon'", {schema}), "Did you mean \"phone\"?");
}

}  // namespace
}  // namespace sluice::steps

namespace sluice::connectors {
namespace {

struct PasswdSettings {
  config::Text path{"/etc/passwd"};

  static void describe(config::Fields<PasswdSettings>& fields) {
    fields.optional("path", &PasswdSettings::path, "The file of accounts.");
  }
};

class PasswdSource final : public Source {
 public:
  explicit PasswdSource(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const Schema& schema() const override { return schema_; }
  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}:{}", path_, line); }

  // The file is small, so it is one piece.
  Piece next() override {
    if (std::exchange(is_read_, true)) return {};
    return [this, text = read_file(path_, limits::mebibyte)] {
      BatchBuilder batch(schema_.size());
      for (uint32_t number = 1; const std::string& line : split(trim(text), '\n')) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() != 7) throw RecordError(number, "an account has seven fields");
        batch.add(Value::of(Kind::text, fields[0]));
        batch.add(Value::of(Kind::text, fields[5]));
        batch.end_row(number++);
      }
      return batch.take();
    };
  }

 private:
  std::string path_;
  Schema schema_{{Column{"login"}, Column{"home"}}};
  bool is_read_ = false;
};

struct PasswdOrigin final : Origin {
  explicit PasswdOrigin(config::Text file) : path(std::move(file)) {}
  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& /*request*/) const override {
    return std::make_unique<PasswdSource>(path.resolve_path());
  }
  config::Text path;
};

struct PasswdAgent final : Agent {
  explicit PasswdAgent(config::Section& section) : path(config::read<PasswdSettings>(section).path) {}
  [[nodiscard]] std::string check() const override {
    return counted(read_file(path.resolve_path(), limits::mebibyte).size(), "byte");
  }
  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& /*section*/) const override {
    return std::make_unique<PasswdOrigin>(path);
  }
  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& /*section*/) const override {
    fail("accounts cannot be loaded");
  }
  config::Text path;
};

AgentType passwd_type() {
  return {.name = "passwd",
          .summary = "The accounts of a Unix machine.",
          .agent_shape = config::shape_of<PasswdSettings>(),
          .extract_shape = config::Shape{},
          .read = [](config::Section& section) { return std::make_unique<PasswdAgent>(section); }};
}

TEST(Extending, AgentGivesAccountsAndRefusesAFileThatIsCutShort) {
  const test::TempFolder folder;
  const auto agent = test::read_settings("path = 'passwd'", folder.path(), passwd_type().read);
  const auto origin = test::read_settings("", ".", [&](config::Section& part) { return agent->read_extract(part); });
  folder.write("passwd", "ann:x:1:1:Ann:/home/ann:/bin/sh\nbo:x:2:2::/home/bo:/bin/sh\n");
  EXPECT_EQ(test::drain(*origin->open({})), (test::Table{{"ann", "/home/ann"}, {"bo", "/home/bo"}}));
  EXPECT_EQ(agent->check(), "59 bytes");
  folder.write("passwd", "ann:x:1:1:Ann:/home/ann:/bin/sh\nbo:x:2");
  EXPECT_FAILS(test::drain(*origin->open({})), "seven fields");
}

}  // namespace
}  // namespace sluice::connectors
