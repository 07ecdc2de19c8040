# How every target is compiled.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Each event passes through many small functions in many files, so inlining across them saves the
# server about a quarter of its time. A hundred test programs would take too long to link.
if(NOT SEULA_TESTS AND NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE LANGUAGES C)
endif()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE SEULA_BUILD_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wvla -Wformat=2
                    -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections -Wl,--as-needed -Wl,-z,relro,-z,now)

# Line numbers are enough for a profile or a sanitizer's report, and are much quicker to build.
if(SEULA_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Release)
    add_compile_options(-g1)
endif()
if(SEULA_WERROR)
    add_compile_options(-Werror)
endif()
if(SEULA_SANITIZE)
    add_compile_options(-fsanitize=${SEULA_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer -O1)
    add_link_options(-fsanitize=${SEULA_SANITIZE})
endif()
if(SEULA_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
