#include "job/coverage.h"

#include "expr/expression.h"
#include "job/checks.h"
#include "job/settings.h"

namespace sluice::job {

void read_coverage(config::Section& section, Extract& extract) {
  const auto settings = config::read<OwnExtractSettings>(section);
  const bool has_tasks = extract.origin && extract.origin->queue() != nullptr;
  // A source whose coverage varies must be ready to be a delta on any run.
  const bool varies = extract.origin && extract.origin->coverage_varies();
  const bool is_feed = !varies && (settings.delta.value_or(false) || section.has("delete_when"));
  const bool is_delta = varies || is_feed || has_tasks || (extract.origin && extract.origin->has_cursor());
  extract.coverage = is_delta ? Coverage::delta : Coverage::full;
  extract.on_duplicate =
      settings.duplicates.value_or(is_feed || has_tasks ? diff::OnDuplicate::last : diff::OnDuplicate::fail);
  extract.delete_when = settings.delete_when;
  extract.scope = settings.scope;

  const auto refuse = [&](const char* key, std::string_view why) {
    if (section.has(key)) section.report(key, fmt::format("`{0}` {1} remove `{0}`.", key, why));
  };
  if (section.context().appends) {
    refuse("duplicates", "chooses among records that share a key, and this job has no `key`. Add one, or");
    for (const char* key : {"delta", "delete_when", "scope"})
      refuse(key, "is about deletes, and a job with no `key` only appends. Add one, or");
    return;
  }
  if (varies) {
    for (const char* key : {"delta", "scope"})
      refuse(key, "cannot go with a source that says for itself whether it is full or a delta. So");
  } else if (is_delta) {
    refuse("scope", "confines the deletes of a full extract, and this one is a delta. So");
  }
  if (is_delta && !varies && settings.delta == false)
    refuse("delta", "cannot be false with a queue, a `cursor` or `delete_when`. So");
  const Arguments& arguments = section.context().arguments;
  if (section.has("delete_when"))
    section.attempt("delete_when", [&] { expr::check_syntax(settings.delete_when, arguments); });
  if (section.has("scope") && settings.scope.columns.empty())
    section.attempt("scope", [&] { expr::check_syntax(settings.scope.where, arguments); });
  check_distinct(section, "scope", settings.scope.columns);
}

}  // namespace sluice::job
