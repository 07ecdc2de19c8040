seula_unit_tests(bench)
