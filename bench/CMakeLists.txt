seula_program(seula-bench index formats)
add_subdirectory(peers)
