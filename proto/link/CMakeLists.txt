seula_library(link wire)
