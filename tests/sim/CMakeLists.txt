seula_library(sim rig history)
add_subdirectory(main)

# sim_test(NAME COMMAND...)
function(sim_test name)
    add_test(NAME sim_${name} COMMAND ${ARGN})
    set_tests_properties(sim_${name} PROPERTIES LABELS sim TIMEOUT 300)
endfunction()

file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.txt)
foreach(scenario ${scenarios})
    get_filename_component(name ${scenario} NAME_WE)
    sim_test(scenario_${name} seula-sim --seeds 1-3 ${scenario})
endforeach()

# The first run is long enough for seula-sim to demand that its seeds reach every feature.
foreach(seeds 1-200 201-300)
    sim_test(seeds_${seeds} seula-sim --keep-going --seeds ${seeds})
endforeach()

sim_test(same_trace ${CMAKE_COMMAND} -DSIM=$<TARGET_FILE:seula-sim>
         -P ${CMAKE_CURRENT_SOURCE_DIR}/same_trace.cmake)

add_subdirectory(planted)
