add_subdirectory(core)
add_subdirectory(disk)
seula_program(seulad switchboard disk PkgConfig::zmq PkgConfig::inih)
