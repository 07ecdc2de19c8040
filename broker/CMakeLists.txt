add_subdirectory(log)
seula_library(broker log link match filter PkgConfig::jansson)
