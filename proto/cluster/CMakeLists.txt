seula_library(cluster link metrics)
