seula_library(etcd base PkgConfig::curl PkgConfig::jansson PkgConfig::sodium ${EV_LIBRARY})
