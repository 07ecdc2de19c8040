seula_library(sequencer sieve cluster)
