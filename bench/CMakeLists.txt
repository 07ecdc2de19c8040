seula_program(seula-bench seula_static controller index cubes formats PkgConfig::jansson
              Threads::Threads m)
file(GLOB parts CONFIGURE_DEPENDS elastic/*.c)
target_sources(seula-bench PRIVATE ${parts})
add_subdirectory(peers)
