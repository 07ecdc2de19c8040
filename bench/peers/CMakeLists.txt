# The R-tree baseline. Nothing else needs C++ or Boost, so it is built only where both are found.
if(SEULA_SANITIZE OR SEULA_FUZZ)
    return()
endif()

include(CheckLanguage)
check_language(CXX)
find_path(BOOST_GEOMETRY_FOLDER boost/geometry/index/rtree.hpp)
if(NOT CMAKE_CXX_COMPILER OR NOT BOOST_GEOMETRY_FOLDER)
    message(STATUS "Skipping the R-tree baseline: it needs a C++ compiler and libboost-dev")
    return()
endif()

enable_language(CXX)
add_executable(seula-bench-rtree rtree.cpp)
target_compile_features(seula-bench-rtree PRIVATE cxx_std_17)
target_include_directories(seula-bench-rtree SYSTEM PRIVATE ${BOOST_GEOMETRY_FOLDER})
# Boost.Geometry includes headers that Boost itself has deprecated.
target_compile_definitions(seula-bench-rtree PRIVATE BOOST_ALLOW_DEPRECATED_HEADERS)
target_compile_options(seula-bench-rtree PRIVATE -g0)
