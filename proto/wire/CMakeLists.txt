set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
    OUTPUT ${generated}/wire.pb-c.c ${generated}/wire.pb-c.h
    COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=${generated} wire.proto
    DEPENDS wire.proto)

seula_library(wire base PkgConfig::protobuf_c)
target_sources(wire PRIVATE ${generated}/wire.pb-c.c)
target_include_directories(wire SYSTEM PUBLIC ${generated})
