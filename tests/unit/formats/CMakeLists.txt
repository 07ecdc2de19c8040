seula_unit_tests(formats PkgConfig::jansson)
