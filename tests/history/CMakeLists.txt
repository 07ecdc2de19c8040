seula_library(history filter json)
add_subdirectory(check)
