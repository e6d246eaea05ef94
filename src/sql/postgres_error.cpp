#include "sql/postgres_error.h"

#include <algorithm>

#include "base/text.h"
#include "sql/scan.h"

namespace sluice::sql {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, text) != texts.end();
}

class Diagnosis {
 public:
  explicit Diagnosis(const PGresult& result) : result_(result), state_(field(PG_DIAG_SQLSTATE)) {}

  [[nodiscard]] SqlError::Cause cause() const {
    using enum SqlError::Cause;
    if (field(PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") return disconnected;
    // A serialisation failure, a deadlock, a lock that did not come free.
    if (is_one_of(state_, {"40001", "40P01", "55P03"})) return conflict;
    if (state_ == "23505") return duplicate;
    // A constraint; a row or an index entry that is too large; the check of a view or a policy.
    const bool is_refused =
        state_.starts_with("23") || state_ == "54000" || field(PG_DIAG_SOURCE_FUNCTION) == "ExecWithCheckOptions";
    if (is_refused || is_raised() || is_about_value()) return bad_data;
    return is_one_of(state_, {"42P01", "3F000"}) ? missing_table : other;
  }

  // DETAIL and CONTEXT quote whole rows.
  [[nodiscard]] std::string message() const {
    std::string text(field(PG_DIAG_MESSAGE_PRIMARY));
    if (is_raised()) return std::string(raised_opening) + text;
    if (field(PG_DIAG_SOURCE_FUNCTION) == "check_enable_rls") {
      return text + ", which may hide rows. Give the account BYPASSRLS, or set `row_security = true` on the agent";
    }
    if (!is_about_value()) return text;
    // It may quote a mere part of a sensitive value, which the run would not recognise.
    if (const size_t open = text.find_first_of("\"'"); open != std::string::npos) {
      const size_t close = text.rfind(text[open]);
      text.replace(open, close == open ? std::string::npos : close + 1 - open, "the value");
      replace_all(text, ": the value", "");
      replace_all(text, "value the value", "the value");
    }
    return copied_column() + text;
  }

 private:
  [[nodiscard]] std::string_view field(int code) const {
    const char* text = libpq().result_error_field(&result_, code);
    return text == nullptr ? "" : text;
  }

  /// RAISE may pick any state.
  [[nodiscard]] bool is_raised() const {
    return state_.starts_with("P0") || field(PG_DIAG_SOURCE_FUNCTION) == "exec_stmt_raise";
  }

  /// A few types report a bad value as a fault of the statement.
  [[nodiscard]] bool is_about_value() const {
    return state_.starts_with("22") ||
           is_one_of(field(PG_DIAG_SOURCE_FILE), {"tsvector_parser.c", "tsquery.c", "hstore_io.c", "ltree_io.c"});
  }

  /// From `COPY t, line 1, column name: "value"`.
  [[nodiscard]] std::string copied_column() const {
    const std::string_view context = field(PG_DIAG_CONTEXT);
    const std::string_view place = context.substr(0, context.find(": "));
    const size_t start = place.find(", column ");
    if (!place.starts_with("COPY ") || start == std::string_view::npos) return {};
    return fmt::format("{}: ", place.substr(start + 2));
  }

  const PGresult& result_;
  std::string_view state_;
};

}  // namespace

SqlError postgres_error(const PGresult& result) {
  const Diagnosis diagnosis(result);
  return {diagnosis.cause(), diagnosis.message()};
}

}  // namespace sluice::sql
