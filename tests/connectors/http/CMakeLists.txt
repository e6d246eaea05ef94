sluice_test(http_agent LINKS sluice_http test_http test_rest)
