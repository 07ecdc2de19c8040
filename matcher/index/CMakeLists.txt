seula_library(index filter)
