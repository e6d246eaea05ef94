sluice_test(job LINKS sluice_job cctz LABELS program)
