sluice_test(sql LINKS test_mysql LABELS mysql)
