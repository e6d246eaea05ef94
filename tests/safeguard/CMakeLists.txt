sluice_test(safeguard LINKS sluice_safeguard)
