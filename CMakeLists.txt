cmake_minimum_required(VERSION 3.22)
project(seula VERSION 0.1.0 LANGUAGES C)

string(COMPARE NOTEQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_subproject)
option(SEULA_LIBRARY_ONLY "Build libseula alone, which needs fewer libraries" ${is_subproject})
option(SEULA_TESTS "Build the tests (needs cmocka)" OFF)
option(SEULA_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(SEULA_LIBNATS "Let seula-bench drive NATS through its own library too (needs libnats)" OFF)
option(SEULA_WERROR "Treat warnings as errors" OFF)
set(SEULA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

if(SEULA_TESTS)
    enable_testing()
endif()
set(folders proto/base proto/event proto/formats proto/wire proto/link proto/log proto/match
    proto/socket client)
if(NOT SEULA_LIBRARY_ONLY)
    list(APPEND folders proto/filter proto/cubes proto/metrics proto/cluster matcher/index matcher/index/sieve
         broker matcher sequencer controller node client/cli client/examples bench tests)
endif()
foreach(folder ${folders})
    add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
