sluice_test(base)
