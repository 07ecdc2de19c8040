# Two targets, so that libseula can have JSON without libcsv.
set(json_sources excerpt.c json_parser.c json_writer.c numeral.c)
add_library(json STATIC ${json_sources})
target_link_libraries(json PUBLIC event PkgConfig::yajl)
