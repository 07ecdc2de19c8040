seula_library(sieve index match cubes log_record)
