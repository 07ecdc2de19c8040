seula_program(seula seula_static formats filter PkgConfig::jansson PkgConfig::czmq PkgConfig::sodium)
