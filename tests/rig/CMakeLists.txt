seula_library(rig switchboard client_core json)
