seula_library(controller cluster PkgConfig::jansson m)
file(GLOB parts CONFIGURE_DEPENDS detection/*.c policies/*.c scaler/*.c)
target_sources(controller PRIVATE ${parts})
