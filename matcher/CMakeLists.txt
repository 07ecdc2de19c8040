seula_library(matcher sieve cluster)
