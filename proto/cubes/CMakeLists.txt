seula_library(cubes filter event wire)
