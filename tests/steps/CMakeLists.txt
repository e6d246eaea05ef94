sluice_test(steps LINKS sluice_steps)
