# Two targets, so that libseula can have JSON without libcsv.
set(json_sources excerpt.c json_parser.c json_writer.c numeral.c)
add_library(${SEULA_PART}json STATIC ${json_sources})
target_link_libraries(${SEULA_PART}json PUBLIC ${SEULA_PART}event PkgConfig::yajl)
if(SEULA_LIBRARY_ONLY)
    return()
endif()

file(GLOB format_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM format_sources ${json_sources})
add_library(formats STATIC ${format_sources})
target_link_libraries(formats PUBLIC json filter ${CSV_LIBRARY})
