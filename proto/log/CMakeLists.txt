seula_library(log_record base)
