sluice_test(expr LINKS sluice_expr)
