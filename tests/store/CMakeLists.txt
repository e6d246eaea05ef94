sluice_test(store LINKS test_store LABELS mysql)
