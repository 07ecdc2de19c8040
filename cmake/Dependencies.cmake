# The libraries that Seula is built on. `./dev` installs their Debian packages.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(yajl REQUIRED IMPORTED_TARGET yajl)
find_program(PROTOC_C protoc-c REQUIRED)
if(SEULA_LIBRARY_ONLY)
    return()
endif()

pkg_check_modules(czmq REQUIRED IMPORTED_TARGET libczmq)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.80)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
find_library(EV_LIBRARY ev REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

if(SEULA_TESTS)
    pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()
