seula_library(access formats PkgConfig::czmq PkgConfig::sodium PkgConfig::zmq ${EV_LIBRARY})
