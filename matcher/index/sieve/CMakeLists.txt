seula_library(sieve index match log_record)
