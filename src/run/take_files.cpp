#include "run/take_files.h"

#include "base/text.h"
#include "record/batch_source.h"
#include "run/append_extract.h"
#include "run/append_files.h"
#include "run/arrival_source.h"
#include "run/synchronise_files.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

// Notes in an occasion's progress, under names that no load can have.
constexpr const char* trouble_note = " trouble";
constexpr const char* final_note = " final";

}  // namespace

FileTrouble FileTrouble::in(std::string_view progress) {
  return {find_ticket(progress, trouble_note).value_or(Ticket{}).text, find_ticket(progress, final_note).has_value()};
}

void FileTrouble::save(Turn& turn, const Occasion& occasion) const {
  std::string progress = with_ticket({}, {.load = trouble_note, .text = presentable(text)});
  if (is_final) progress = with_ticket(progress, {.load = final_note});
  turn.write([&](const store::Fenced& transaction) { occasion.save_progress(transaction, progress); });
}

Result take_files(Turn& turn, const job::Job& job, const Occasion& occasion) {
  if (job.extract.origin->files()->is_one_file())
    return job.key.empty() ? append_extract(turn, job, occasion) : synchronise(turn, job, occasion, {});
  return (job.key.empty() ? append_files : synchronise_files)(turn, job, occasion);
}

std::unique_ptr<Source> peek_at_file(store::Database& store, const job::Job& job, const connectors::RunInfo& run,
                                     Journal& journal) {
  const connectors::FileSet files = job.extract.origin->files()->heeding(run.oversight.stop);
  if (files.is_one_file()) return nullptr;
  const FileRecords records = read_file_records(store, job.name);
  const FileSurvey survey(files, records, [] {});
  const std::vector<connectors::FileEntry> entries = survey.list();
  if (files.proof().limits_age()) survey.require_recent(entries, last_loaded_file(store, job.name), run.started);
  for (const connectors::FileEntry& entry : entries) {
    Arrival file = survey.examine(entry);
    if (!file.is_owed() || !survey.lack_of(entry).empty() || !files.is_at_rest(entry)) continue;
    journal.warn(presentable(fmt::format("this covers only {}, the first file that is waiting", entry.path)));
    const uint32_t skipped =
        file.growth == connectors::Growth::by_lines && job.key.empty() ? file.earlier.last_line : 0;
    return std::make_unique<ArrivalSource>(job, files, std::move(file), skipped);
  }
  return std::make_unique<BatchSource>(Schema(), std::vector<Batch>(), BatchSource::Locate());
}

}  // namespace sluice::run
