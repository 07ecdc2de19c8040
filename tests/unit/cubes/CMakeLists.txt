seula_unit_tests(cubes json)
