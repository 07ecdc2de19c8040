cmake_minimum_required(VERSION 3.22)
project(seula VERSION 0.1.0 LANGUAGES C)

option(SEULA_TESTS "Build the tests (needs cmocka)" OFF)
option(SEULA_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(SEULA_WERROR "Treat warnings as errors" OFF)
set(SEULA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

if(SEULA_TESTS)
    enable_testing()
endif()
foreach(folder proto/base proto/event proto/filter proto/formats proto/wire proto/link proto/log
        proto/match proto/cubes proto/cluster proto/socket matcher/index matcher/index/sieve
        broker matcher sequencer controller node client client/cli client/examples bench)
    add_subdirectory(${folder})
endforeach()
add_subdirectory(tests)
