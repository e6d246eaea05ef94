#include "support/program/project.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace sluice::test {
namespace {

std::vector<char*> pointers(std::vector<std::string>& texts) {
  std::vector<char*> all;
  all.reserve(texts.size() + 1);
  for (std::string& text : texts) all.push_back(text.data());
  all.push_back(nullptr);
  return all;
}

}  // namespace

std::string Ended::json(const std::string& pointer) const {
  const auto document = nlohmann::json::parse(out, nullptr, false);
  const nlohmann::json::json_pointer place(pointer);
  if (!document.contains(place)) return fmt::format("(no {} in: {})", pointer, all());
  return document[place].is_string() ? document[place].get<std::string>() : document[place].dump();
}

std::string Ended::outcome(int load) const {
  const auto count = [&](std::string_view name) { return json(fmt::format("/loads/{}/{}", load, name)); };
  return fmt::format("{} +{} ~{} -{}", json("/status"), count("inserted"), count("updated"), count("deleted"));
}

void Project::configure(const std::string& toml) const {
  folder.write("config/agents.toml",
               "[agents.files]\ntype = 'files'\nroot = 'data'\n[agents.db]\ntype = 'sqlite'\npath = 'db.sqlite'\n");
  folder.write("config/jobs.toml", toml);
}

void Project::feed(int first, int end) const {
  std::string text = "id,name\n";
  for (int id = first; id < end; ++id) text += fmt::format("{0},name{0}\n", id);
  write("people.csv", text);
}

Table Project::db(const std::string& statement, size_t columns) const {
  return query(*sql::open_sqlite(folder / "config/db.sqlite", {.access = sql::SqliteOptions::Access::create}),
               statement, columns);
}

pid_t Project::start(const std::string& words, const std::string& input) {
  std::vector<std::string> arguments = split("sluice " + words, ' ');
  std::erase(arguments, "");
  std::vector<std::string> variables;
  variables.reserve(environment.size() + 1);
  for (const auto& [name, value] : environment) variables.push_back(fmt::format("{}={}", name, value));
  if (const char* options = std::getenv("TSAN_OPTIONS")) variables.push_back(fmt::format("TSAN_OPTIONS={}", options));
  const std::string program = required_variable("SLUICE_TEST_PROGRAM");
  const std::vector<char*> argument_list = pointers(arguments);
  const std::vector<char*> variable_list = pointers(variables);
  const pid_t process = fork();
  if (process != 0) return process;

  // Another thread may have held the allocator's lock, so nothing here allocates.
  const auto output = [&](std::string_view kind) {
    std::array<char, PATH_MAX> path{};
    fmt::format_to_n(path.data(), path.size() - 1, "{}/{}.{}", outputs_.path(), getpid(), kind);
    return open(path.data(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  };
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open(input.empty() ? "/dev/null" : input.c_str(), O_RDONLY | O_NOCTTY), STDIN_FILENO);
  dup2(output("out"), STDOUT_FILENO);
  dup2(output("err"), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (chdir(folder.path().c_str()) == 0) execve(program.c_str(), argument_list.data(), variable_list.data());
  _exit(127);
}

std::string Project::log_so_far(pid_t process) const {
  const std::string name = fmt::format("{}.err", process);
  return outputs_.has(name) ? outputs_.read(name) : "";
}

std::string Project::output_so_far(pid_t process) const {
  const std::string name = fmt::format("{}.out", process);
  return outputs_.has(name) ? outputs_.read(name) : "";
}

Ended Project::wait(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  Ended ended{WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
              outputs_.read(fmt::format("{}.out", process)), outputs_.read(fmt::format("{}.err", process))};
  EXPECT_LACKS(ended.err, "Sanitizer");
  EXPECT_LACKS(ended.err, "runtime error");
  return ended;
}

std::string required_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) fail("{} is not set. Run this suite with scripts/test.", name);
  return value;
}

std::string source_file(const std::string& name) { return required_variable("SLUICE_TEST_SOURCE") + "/" + name; }

Table query(sql::Connection& connection, const std::string& statement, size_t columns) {
  Table table;
  for (const auto rows = connection.query(statement); rows->next();) {
    Row& row = table.emplace_back(columns);
    for (size_t column = 0; column < columns; ++column) {
      if (!rows->is_null(column)) row[column] = rows->bytes(column);
    }
  }
  return table;
}

std::string people_job(const std::string& name) {
  return fmt::format("[jobs.{}]\nkey = ['id']\nextract.agent = 'files'\nextract.path = 'people.csv'\n", name);
}

std::string table_load(const std::string& job) {
  return fmt::format("[[jobs.{}.loads]]\nagent = 'db'\ntable = 'people'\ncreate = true\n", job);
}

}  // namespace sluice::test
