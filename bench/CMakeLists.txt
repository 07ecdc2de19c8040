seula_program(seula-bench index json)
add_subdirectory(peers)
