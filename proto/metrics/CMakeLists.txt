seula_library(metrics wire)
