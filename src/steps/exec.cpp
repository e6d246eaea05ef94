#include "steps/exec.h"

#include <utility>

#include "base/child_process.h"
#include "base/text.h"
#include "config/settings.h"
#include "expr/command_settings.h"
#include "formats/encoder.h"
#include "record/choose_columns.h"
#include "steps/exec_bypass.h"
#include "steps/exec_output.h"

namespace sluice::steps {
namespace {

struct ColumnSettings {
  std::vector<std::string> send{"*"};
  std::vector<std::string> columns;

  static void describe(config::Fields<ColumnSettings>& fields) {
    fields
        .optional("send", &ColumnSettings::send,
                  R"(The columns that the program gets. "*" is all that are not sensitive.)")
        .shows_default(R"(["*"])");
    fields.optional("columns", &ColumnSettings::columns,
                    "The columns that it gives. By default they are found in its output, and `validate` cannot check "
                    "what reads them.");
  }
};

struct ExecSettings : ColumnSettings {
  expr::CommandSettings program;
  /// With the job's parameters filled in.
  std::vector<std::string> arguments;
};

class Exec final : public Step {
 public:
  Exec(ExecSettings settings, std::span<const Schema> inputs, Context context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        input_(inputs[0]),
        sent_columns_(within("`send`", [&] { return choose_columns(input_, settings_.send); })),
        encoder_(formats::jsonl_encoder({input_.project(sent_columns_)}, formats::Content::records)),
        knows_secrets_(std::ranges::any_of(sent_columns_, [&](size_t index) { return input_[index].sensitive; })),
        declared_(ProgramOutput::declared_columns(settings_.columns, input_, knows_secrets_)),
        bypass_(input_),
        output_(name()) {
    if (!declared_.empty()) return;
    if (knows_secrets_) fail("it is sent a sensitive column, so `columns` must list what its program gives.");
    if (context_.withdraws)
      fail("a delta may have too few records to show which columns its program gives, so list them in `columns`.");
  }

  [[nodiscard]] std::vector<Schema> outputs() const override {
    return declared_.empty() ? std::vector<Schema>{} : std::vector{declared_};
  }

  Finish gather(size_t /*input*/, const Batch& batch, unsigned /*thread*/) override {
    const Batch records = batch.project(sent_columns_).unmarked();
    const auto text = std::make_shared<Buffer>();
    if (records.rows() != 0) {
      if (records.width() == 0) fail("all its columns are sensitive, so `send` must name some.");
      *text = encoder_->encode({.ops = std::vector(records.rows(), Op::insert), .after = records});
    }
    // A task has a run of the program to itself, so its values say nothing about those of a task that goes around it.
    const bool compares = (context_.spares && !context_.has_tasks) || !context_.key_of_deletes.empty();
    const Finish remember = compares ? sent_.add(records, sent_columns_) : [] {};
    return [this, text, remember, passing = batch.marks.empty() ? Batch(batch.rows()) : batch] {
      remember();
      bypass_.add(passing);
      bytes_sent_ += text->size();
      if (!process().write(text->view())) await_program();
    };
  }

  std::unique_ptr<Source> end_gathering() override {
    await_program();
    if (context_.withdraws && !context_.has_tasks) check_one_for_one();
    if ((!bypass_.empty() || !context_.key_of_deletes.empty()) && output_.records() != 0)
      bypass_.forget_rewritten(*read_output(), sent_);
    check_key_is_kept();
    std::unique_ptr<Source> given = read_output();
    const Schema columns = given ? given->schema() : declared_.empty() && !bypass_.empty() ? input_ : declared_;
    return bypass_.rejoin(std::move(given), columns);
  }

 private:
  [[nodiscard]] std::string name() const { return settings_.program.name(); }

  [[nodiscard]] std::unique_ptr<Source> read_output() const {
    return output_.read(declared_, input_, context_.threads, [this] {
      if (context_.stop.stop_requested()) fail("the work was told to stop");
    });
  }

  ChildProcess& process() {
    if (process_) return *process_;
    Command command = settings_.program.resolve();
    command.words.insert(command.words.end(), settings_.arguments.begin(), settings_.arguments.end());
    command.hides_errors = knows_secrets_;
    return process_.emplace(command, context_.stop,
                            [this](std::string_view bytes) { output_.add(bytes, bytes_sent_); });
  }

  /// Throws unless it has taken everything and succeeded.
  void await_program() {
    const Ending ending = process().finish();
    if (ending.kind != Ending::Kind::succeeded) throw Error(ending.fault);
    if (!ending.has_read_all)
      fail("{} exited before it had read all its input{}{}", name(), ending.errors.empty() ? "" : ": ", ending.errors);
    process_.reset();
    if (!ending.errors.empty() && context_.reports.log) context_.reports.log(name() + " said: " + ending.errors);
  }

  /// Nothing else tells which records a delete must follow, and a record that was dropped would never be withdrawn.
  void check_one_for_one() const {
    const uint64_t given = output_.records();
    if (given == bypass_.sent()) return;
    fail("{} was sent {} and gave {}. In a delta it must give one for each, in order; a `filter` step can drop some.",
         name(), counted(bypass_.sent(), "record"), with_commas(given));
  }

  /// Even on a run with no deletes: one that has nothing else could not tell, and would delete under the wrong keys.
  void check_key_is_kept() const {
    for (const std::string& column : context_.key_of_deletes) {
      if (!bypass_.is_rewritten(column)) continue;
      fail("{} changes the key column {}, and a delta's deletes go around it. Set the key in a `derive` step.", name(),
           quoted_value(column));
    }
  }

  ExecSettings settings_;
  Context context_;
  Schema input_;
  std::vector<size_t> sent_columns_;
  std::unique_ptr<formats::Encoder> encoder_;
  bool knows_secrets_;
  /// Empty if only the output can tell.
  Schema declared_;
  SentValues sent_;
  Bypass bypass_;
  ProgramOutput output_;
  uint64_t bytes_sent_ = 0;
  std::optional<ChildProcess> process_;
};

std::vector<std::string> fill_arguments(const expr::CommandSettings& program, const Arguments& parameters) {
  std::map<std::string, std::string> values;
  for (const auto& [name, parameter] : parameters) values.emplace(name, parameter.text);
  std::vector<std::string> filled;
  for (const auto& argument : expr::ArgumentTemplate::list(program.name(), program.arguments())) {
    filled.push_back(
        argument.fill([&](const expr::Escaper& escape) { return argument.pattern().render(values, escape); }));
  }
  return filled;
}

Definition read_exec(config::Section& section) {
  const size_t problems = section.context().problems.count();
  ExecSettings settings{config::read<ColumnSettings>(section), expr::CommandSettings::read(section)};
  if (settings.send.empty()) section.report("send", "`send` is empty. Name the columns that the program gets.");
  section.attempt("columns", [&] { Schema::untyped(settings.columns); });
  if (section.context().problems.count() == problems) {
    section.attempt("command",
                    [&] { settings.arguments = fill_arguments(settings.program, section.context().arguments); });
  }
  return {.bind = binder<Exec>(settings), .gathers = true, .has_own_lines = true};
}

}  // namespace

StepType exec_type() {
  return {"exec", "Passes the records through a program of yours, as JSON Lines.",
          config::shape_of<expr::CommandSettings, ColumnSettings>(), read_exec};
}

}  // namespace sluice::steps
