pkg_check_modules(cli_czmq REQUIRED IMPORTED_TARGET libczmq)
seula_program(seula seula_static formats filter PkgConfig::jansson PkgConfig::cli_czmq)
