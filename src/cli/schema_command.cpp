#include "cli/command.h"
#include "cli/output.h"
#include "config/shape_text.h"
#include "job/reference.h"

namespace sluice::cli {
namespace {

Exit schema(Invocation& invocation) {
  if (invocation.has("markdown")) return print(job::config_reference());
  return print(config::json_schema(job::config_shape(), "Sluice config", invocation.has("complete")));
}

}  // namespace

Command schema_command() {
  return {"schema",
          {},
          "Print the config's JSON Schema, for editors and linters",
          {{"complete", "", "Demand the required keys too, for a config whose files each hold whole agents and jobs"},
           {"markdown", "", "Print the config reference in Markdown instead"}},
          schema};
}

}  // namespace sluice::cli
