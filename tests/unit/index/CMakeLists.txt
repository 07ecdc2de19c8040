seula_unit_tests(index json PkgConfig::jansson)
