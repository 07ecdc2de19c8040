seula_library(switchboard broker matcher sequencer controller)
