# The examples see what a user's program sees: the one header and the shared library.
foreach(example publish subscribe worker)
    add_executable(example-${example} ${example}.c)
    target_include_directories(example-${example} PRIVATE ../include)
    target_link_libraries(example-${example} PRIVATE seula_shared)
endforeach()
