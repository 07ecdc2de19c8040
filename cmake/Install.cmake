# What `cmake --install` puts where.

include(GNUInstallDirs)

install(TARGETS seula_shared LIBRARY COMPONENT library NAMELINK_COMPONENT development)
