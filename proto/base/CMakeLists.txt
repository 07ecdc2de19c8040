seula_library(base PkgConfig::xxhash m)
