seula_library(matcher sieve link)
