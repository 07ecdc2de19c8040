# All of seula-bench but its main().
file(GLOB parts CONFIGURE_DEPENDS */*.c)
list(FILTER parts EXCLUDE REGEX "/libnats\\.c$")
add_library(bench STATIC ${parts})
target_link_libraries(bench PUBLIC seula_static controller index cubes formats PkgConfig::jansson
                      Threads::Threads m)
if(SEULA_LIBNATS)
    pkg_check_modules(nats REQUIRED IMPORTED_TARGET libnats>=3.4)
    target_sources(bench PRIVATE peers/libnats.c)
    target_compile_definitions(bench PRIVATE SEULA_LIBNATS)
    target_link_libraries(bench PUBLIC PkgConfig::nats)
endif()

add_executable(seula-bench main.c)
target_link_libraries(seula-bench PRIVATE bench)
add_subdirectory(peers)
