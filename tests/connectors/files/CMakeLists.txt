sluice_test(files LINKS sluice_files)
