seula_unit_tests(json)
