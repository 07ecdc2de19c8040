pkg_check_modules(sqlite3 REQUIRED IMPORTED_TARGET sqlite3)
seula_unit_tests(filter json PkgConfig::jansson PkgConfig::sqlite3)
