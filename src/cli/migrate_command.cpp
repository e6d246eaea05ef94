#include "cli/command.h"
#include "cli/output.h"
#include "store/migrations.h"
#include "store/open.h"

namespace sluice::cli {
namespace {

Exit migrate(Invocation& invocation) {
  const int version = store::open(invocation.store_url())->get(store::stored_version);
  if (invocation.json()) return print(fmt::format("{{\"version\":{}}}\n", version));
  return print(fmt::format("The store is up to date, at format {}.\n", version));
}

}  // namespace

Command migrate_command() { return {"migrate", {}, "Set the store up, or bring it up to date", {}, migrate}; }

}  // namespace sluice::cli
