add_subdirectory(log)
seula_library(broker log cluster cubes match filter PkgConfig::jansson)
file(GLOB parts CONFIGURE_DEPENDS metrics/*.c pass/*.c replica/*.c)
target_sources(broker PRIVATE ${parts})
