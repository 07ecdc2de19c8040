set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "c$" "h" OUTPUT_VARIABLE headers)
add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=${generated} ${protos}
    DEPENDS ${protos})

seula_library(wire base PkgConfig::protobuf_c)
target_sources(${SEULA_PART}wire PRIVATE ${sources})
target_include_directories(${SEULA_PART}wire SYSTEM PUBLIC ${generated})
