seula_library(disk broker Threads::Threads ${EV_LIBRARY})
