seula_library(sequencer sieve link)
