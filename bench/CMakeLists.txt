seula_program(seula-bench seula_static index formats Threads::Threads m)
add_subdirectory(peers)
