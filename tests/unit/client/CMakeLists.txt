seula_unit_tests(seula_static client_core socket base Threads::Threads)
target_compile_definitions(client_test_helpers PRIVATE SEULAD_PATH="$<TARGET_FILE:seulad>")
add_dependencies(client_test_helpers seulad)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES
    ENVIRONMENT "TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp")
