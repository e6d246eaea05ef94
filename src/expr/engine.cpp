#include "expr/engine.h"

#include <sqlite3.h>

#include <array>
#include <exception>

#include "base/limits.h"
#include "base/text.h"
#include "expr/function.h"
#include "record/source.h"

namespace sluice::expr {
namespace {

constexpr size_t most_arguments = 127;
constexpr size_t most_result_bytes = 4 * limits::row_bytes;

struct Close {
  void operator()(sqlite3* database) const { sqlite3_close(database); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using Statement = std::unique_ptr<sqlite3_stmt, Close>;

struct Registration {
  const Function* function;
  Engine::State* state;
};

}  // namespace

struct Engine::State {
  State(const Program& program, const Context& context)
      : types(program.types), result(program.result.type), call(context, program.result.sensitive) {}

  std::vector<Type> types;
  Type result;
  Call call;
  std::array<Datum, most_arguments> arguments{};
  std::vector<Registration> registrations;
  std::unique_ptr<sqlite3, Close> database;
  Statement query;
  Statement strftime;

  Work work{};
  /// The place in `work.rows` of the row being evaluated.
  size_t at = 0;
  bool paused = false;
  size_t result_bytes = 0;
  /// What a function threw. It cannot unwind through SQLite.
  std::exception_ptr fault;
};

namespace {

using State = Engine::State;

inline Datum read(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return Datum::null();
  if (type == SQLITE_INTEGER) return Datum::of(sqlite3_value_int64(value));
  // Asking for text would make SQLite copy it, to add a terminator.
  const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
  const auto size = static_cast<size_t>(sqlite3_value_bytes(value));
  return {type == SQLITE_BLOB ? Datum::Form::blob : Datum::Form::text, 0, {bytes == nullptr ? "" : bytes, size}};
}

inline void give(sqlite3_context* context, const Datum& datum) {
  const auto size = static_cast<int>(datum.bytes.size());
  switch (datum.form) {
    case Datum::Form::text: return sqlite3_result_text(context, datum.bytes.data(), size, SQLITE_STATIC);
    case Datum::Form::integer: return sqlite3_result_int64(context, datum.integer);
    case Datum::Form::blob: return sqlite3_result_blob(context, datum.bytes.data(), size, SQLITE_STATIC);
    case Datum::Form::null: return sqlite3_result_null(context);
  }
}

template <class Action>
inline void guarded(State& state, sqlite3_context* context, Action action) noexcept {
  try {
    action();
  } catch (...) {
    state.fault = std::current_exception();
    sqlite3_result_error_code(context, SQLITE_ERROR);
  }
}

void call_function(sqlite3_context* context, int count, sqlite3_value** values) {
  const Registration& called = *static_cast<const Registration*>(sqlite3_user_data(context));
  State& state = *called.state;
  size_t work = 64;
  for (int i = 0; i < count; ++i) {
    const Datum& argument = state.arguments[i] = read(values[i]);
    if (argument.form == Datum::Form::null && !called.function->takes_null) return;
    work += argument.bytes.size();
  }
  state.call.arguments = {state.arguments.data(), static_cast<size_t>(count)};
  guarded(state, context, [&] {
    state.call.spend(work);
    give(context, called.function->body(state.call));
  });
}

inline Datum datum_of(Value value, Type type, Call& call) {
  if (value.is_null()) return Datum::null();
  if (type == Type::any && value.kind != Kind::text) {
    char* tagged = call.allocate(value.size + 1);
    tagged[0] = static_cast<char>(value.kind);
    std::copy_n(value.data, value.size, tagged + 1);
    return {Datum::Form::blob, 0, {tagged, value.size + size_t{1}}};
  }
  if ((type == Type::decimal || type == Type::real) && value.kind == Kind::text) {
    fail("it cannot compute with NaN or an infinity. Replace that in the extract's `query`");
  }
  if (type == Type::boolean) return Datum::of(value.view() == "true" ? 1 : 0);
  if (type == Type::integer) {
    if (const auto integer = parse_integer(value.view())) return Datum::of(*integer);
  }
  return {type == Type::binary ? Datum::Form::blob : Datum::Form::text, 0, value.view()};
}

inline Value value_of(const Datum& datum, State& state) {
  if (datum.form == Datum::Form::null) return Value::null();
  Arena& arena = *state.work.arena;
  switch (state.result) {
    case Type::boolean: return Value::boolean(datum.integer != 0);
    case Type::binary: return arena.copy(Kind::binary, datum.bytes);
    case Type::integer:
    case Type::decimal:
    case Type::real: return arena.copy(Kind::number, state.call.spell(datum));
    default:
      if (datum.form == Datum::Form::blob) return arena.copy(static_cast<Kind>(datum.bytes[0]), datum.bytes.substr(1));
      return arena.copy(Kind::text, datum.bytes);
  }
}

/// Takes each result inside the query's WHERE, so that SQLite never has to stop and hand over a row.
void take_result(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  State& state = *static_cast<State*>(sqlite3_user_data(context));
  guarded(state, context, [&] {
    const Datum datum = read(values[0]);
    state.result_bytes += datum.bytes.size();
    if (state.result_bytes > most_result_bytes) {
      fail("its results for one batch of records pass the limit of {} MiB", most_result_bytes / limits::mebibyte);
    }
    state.work.results[state.work.rows[state.at]] = value_of(datum, state);
  });
}

struct Table : sqlite3_vtab {
  State* state;
};

State& state_of(sqlite3_vtab_cursor* cursor) { return *static_cast<Table*>(cursor->pVtab)->state; }

int connect_table(sqlite3* database, void* state, int /*count*/, const char* const* /*words*/, sqlite3_vtab** table,
                  char** /*error*/) {
  std::string columns = "c0";
  for (size_t i = 1; i < static_cast<State*>(state)->types.size(); ++i) columns += fmt::format(",c{}", i);
  const int status = sqlite3_declare_vtab(database, fmt::format("CREATE TABLE x({})", columns).c_str());
  if (status == SQLITE_OK) *table = new Table{{}, static_cast<State*>(state)};
  return status;
}

int read_column(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int index) {
  State& state = state_of(cursor);
  const Value value = state.work.inputs[index][state.work.rows[state.at]];
  guarded(state, context, [&] {
    state.call.spend(value.size + 16);
    give(context, datum_of(value, state.types[index], state.call));
  });
  return SQLITE_OK;
}

/// The scan pauses when intermediate results have piled up: SQLite may still point to any of them until it is reset.
constexpr sqlite3_module batch_module{
    .xConnect = connect_table,
    .xBestIndex = [](sqlite3_vtab*, sqlite3_index_info*) { return SQLITE_OK; },
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<Table*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
          *cursor = new sqlite3_vtab_cursor{};
          return SQLITE_OK;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete cursor;
          return SQLITE_OK;
        },
    .xFilter =
        [](sqlite3_vtab_cursor* cursor, int, const char*, int, sqlite3_value**) {
          state_of(cursor).paused = false;
          return SQLITE_OK;
        },
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          State& state = state_of(cursor);
          state.paused = ++state.at == state.work.rows.size() || state.call.should_release();
          return SQLITE_OK;
        },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return state_of(cursor).paused ? 1 : 0; },
    .xColumn = read_column,
};

Statement prepare(State& state, const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(state.database.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    fail("it is too complex for SQLite ({}). Derive a part of it as a column of its own",
         sqlite3_errmsg(state.database.get()));
  }
  return Statement(statement);
}

std::optional<std::string> run_strftime(State& state, std::array<std::string_view, 3> arguments) {
  if (!state.strftime) state.strftime = prepare(state, "SELECT strftime(?, ?, ?)");
  sqlite3_stmt* statement = state.strftime.get();
  for (int i = 0; i < 3; ++i) {
    sqlite3_bind_text(statement, i + 1, arguments[i].data(), static_cast<int>(arguments[i].size()), SQLITE_STATIC);
  }
  std::optional<std::string> text;
  if (sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL) {
    text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
  }
  sqlite3_reset(statement);
  return text;
}

void add_functions(State& state, const std::string& sql) {
  sqlite3* database = state.database.get();
  state.registrations.reserve(functions().size());
  for (const Function& function : functions()) {
    const std::string name = sql_name(function.name);
    if (sql.find(name + '(') == std::string::npos) continue;
    Registration& registration = state.registrations.emplace_back(Registration{&function, &state});
    sqlite3_create_function(database, name.c_str(), -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, &registration,
                            call_function, nullptr, nullptr);
  }
  sqlite3_create_function(database, "take_result", 1, SQLITE_UTF8, &state, take_result, nullptr, nullptr);
}

std::string describe_failure(State& state, int status) {
  try {
    if (state.fault) std::rethrow_exception(std::exchange(state.fault, nullptr));
  } catch (const Error& error) {
    return error.what();
  }
  // SQLite's own messages may quote a value.
  return state.call.sensitive() ? fmt::format("a function refused a value ({})", sqlite3_errstr(status))
                                : printable(sqlite3_errmsg(state.database.get()), 200);
}

}  // namespace

Engine::Engine(const Program& program, const Context& context) : state_(std::make_unique<State>(program, context)) {
  State& state = *state_;
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  state.database.reset(database);
  if (status != SQLITE_OK) fail("cannot start SQLite: {}", sqlite3_errstr(status));
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, limits::field_bytes + 1);
  // The index of a long IN list must not spill to a file.
  sqlite3_exec(database, "PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr);
  sqlite3_create_module(database, "batch", &batch_module, &state);
  add_functions(state, program.sql);
  state.query = prepare(state, fmt::format("SELECT 1 FROM batch WHERE take_result({})", program.sql));
  state.call.sqlite_strftime = [&state](auto format, auto time, auto modifier) {
    return run_strftime(state, {format, time, modifier});
  };
}

Engine::~Engine() = default;

void Engine::run(const Work& work) {
  State& state = *state_;
  state.work = work;
  state.result_bytes = 0;
  state.call.start_batch();
  for (state.at = 0; state.at < work.rows.size();) {
    state.call.release();
    const int status = sqlite3_step(state.query.get());
    sqlite3_reset(state.query.get());
    if (status != SQLITE_DONE) {
      throw RecordError(work.lines.empty() ? 0 : work.lines[work.rows[state.at]], describe_failure(state, status));
    }
  }
}

}  // namespace sluice::expr
