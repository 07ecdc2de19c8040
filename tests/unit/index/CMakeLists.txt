seula_unit_tests(index sieve json PkgConfig::jansson)
