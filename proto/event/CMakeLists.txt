seula_library(event base)
