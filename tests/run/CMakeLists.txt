sluice_test(run LINKS sluice_run test_store LABELS mysql program SHARDS 3)
