seula_library(controller cluster)
