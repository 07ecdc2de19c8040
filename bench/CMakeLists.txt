# All of seula-bench but its main().
file(GLOB parts CONFIGURE_DEPENDS *.c elastic/*.c papers/*.c peers/*.c run/*.c)
list(FILTER parts EXCLUDE REGEX "/main\\.c$")
add_library(bench STATIC ${parts})
target_link_libraries(bench PUBLIC seula_static controller index cubes formats PkgConfig::jansson
                      Threads::Threads m)

add_executable(seula-bench main.c)
target_link_libraries(seula-bench PRIVATE bench)
add_subdirectory(peers)
