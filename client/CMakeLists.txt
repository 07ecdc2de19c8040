add_subdirectory(core)

file(GLOB sources CONFIGURE_DEPENDS *.c)
set(libraries ${SEULA_PART}client_core ${SEULA_PART}json ${SEULA_PART}socket Threads::Threads)
add_library(seula_objects OBJECT ${sources})
target_link_libraries(seula_objects PRIVATE ${libraries})

add_library(seula_static STATIC $<TARGET_OBJECTS:seula_objects>)
add_library(seula_shared SHARED $<TARGET_OBJECTS:seula_objects>)
foreach(target seula_static seula_shared)
    target_link_libraries(${target} PRIVATE ${libraries})
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(seula_shared PRIVATE -Wl,--version-script=${exports})
set_target_properties(seula_shared PROPERTIES
    OUTPUT_NAME seula EXPORT_NAME seula VERSION ${PROJECT_VERSION} SOVERSION 0
    LINK_DEPENDS ${exports})
add_library(seula::seula ALIAS seula_shared)
