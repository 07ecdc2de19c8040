seula_unit_tests(link)
