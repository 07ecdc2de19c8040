seula_library(log log_record event wire)
