seula_library(socket link PkgConfig::zmq)
