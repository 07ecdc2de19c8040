seula_unit_tests(sim)
