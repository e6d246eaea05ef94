sluice_test(config)
