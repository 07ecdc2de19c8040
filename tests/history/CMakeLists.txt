seula_library(history filter json)
add_subdirectory(check)
add_subdirectory(client)
