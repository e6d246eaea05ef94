#include <malloc.h>

#include "cli/command_line.h"
#include "cli/signals.h"
#include "sql/postgres.h"

int main(int count, char** words) {
  sluice::cli::keep_signals_fatal();
  sluice::sql::forget_libpq_variables();
  // Batches are allocated and freed by the thousand. By default each would be mapped afresh and fault in page by page.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  return static_cast<int>(sluice::cli::execute({words + 1, words + count}));
}
