sluice_test(diff LINKS sluice_diff)
