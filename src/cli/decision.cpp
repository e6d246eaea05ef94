#include "cli/decision.h"

#include <pwd.h>
#include <unistd.h>

#include <iostream>

#include "base/text.h"

namespace sluice::cli {
namespace {

/// "ann@web-1".
std::string user_name() {
  const passwd* user = getpwuid(getuid());
  return fmt::format("{}@{}", user == nullptr ? std::to_string(getuid()) : user->pw_name, ProcessId::self().host);
}

}  // namespace

std::vector<Option> with_decider_options(std::vector<Option> own) {
  own.push_back({"by", "NAME", "Who decided, for the audit log (default: this user and machine)"});
  own.push_back({"reason", "TEXT", "Why, for the audit log"});
  return own;
}

store::Decider decider_of(const Invocation& invocation) {
  const std::string by = invocation.text("by");
  return {by.empty() ? user_name() : by, invocation.text("reason")};
}

Option yes_option() { return {"yes", "", "Do not ask first, as it otherwise does on a terminal"}; }

bool should_ask(const Invocation& invocation) { return !invocation.has("yes") && isatty(STDIN_FILENO) != 0; }

bool ask(const std::string& question) {
  std::cerr << question << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return fold_name(answer) == "y" || fold_name(answer) == "yes";
}

void confirm(const Invocation& invocation, const std::string& question) {
  if (should_ask(invocation) && !ask(question)) fail("nothing was done.");
}

}  // namespace sluice::cli
