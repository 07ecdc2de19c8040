seula_unit_tests(metrics)
