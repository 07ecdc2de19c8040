# Each folder under unit/ and fuzz/ brings its own targets.

function(add_folders_under parent)
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(list ${lists})
        get_filename_component(folder ${list} DIRECTORY)
        add_subdirectory(${folder})
    endforeach()
endfunction()

if(SEULA_TESTS OR SEULA_FUZZ)
    add_subdirectory(rig)
endif()

if(SEULA_TESTS)
    add_subdirectory(e2e/turnover)
    add_subdirectory(history)
    add_subdirectory(sim)
    add_folders_under(unit)
endif()

if(SEULA_FUZZ)
    add_custom_target(fuzzers)
    # seula_fuzzer([LIBRARY...]) makes bin/fuzz-FOLDER.
    function(seula_fuzzer)
        get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
        seula_program(fuzz-${area} ${ARGN})
        target_link_options(fuzz-${area} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz-${area})
    endfunction()
    add_folders_under(fuzz)
endif()
