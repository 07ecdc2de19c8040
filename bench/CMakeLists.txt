seula_program(seula-bench seula_static index cubes formats PkgConfig::jansson Threads::Threads m)
add_subdirectory(peers)
