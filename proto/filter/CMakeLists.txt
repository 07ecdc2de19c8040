seula_library(filter event m)
