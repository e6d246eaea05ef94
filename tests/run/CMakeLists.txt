sluice_test(run LINKS sluice_run test_store LABELS mysql SHARDS 3)
