seula_library(match event wire log_record)
