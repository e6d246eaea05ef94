sluice_test(record LINKS sluice_record)
