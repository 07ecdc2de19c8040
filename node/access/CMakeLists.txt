seula_library(access formats PkgConfig::czmq PkgConfig::zmq ${EV_LIBRARY})
