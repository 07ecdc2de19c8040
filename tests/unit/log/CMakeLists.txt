seula_unit_tests(log)
