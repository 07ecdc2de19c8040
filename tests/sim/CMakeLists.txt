seula_library(sim rig history)
add_subdirectory(main)
