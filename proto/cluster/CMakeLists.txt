seula_library(cluster link)
