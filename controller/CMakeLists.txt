seula_library(controller cluster PkgConfig::jansson m)
file(GLOB parts CONFIGURE_DEPENDS policies/*.c)
target_sources(controller PRIVATE ${parts})
