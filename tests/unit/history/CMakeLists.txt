seula_unit_tests(history)
