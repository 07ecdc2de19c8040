seula_unit_tests(base)
