sluice_test(zone LINKS sluice_zone test_store LABELS mysql)
