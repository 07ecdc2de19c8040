file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(seulad PRIVATE ${sources})
target_link_libraries(seulad PRIVATE seula_static formats PkgConfig::gnutls PkgConfig::microhttpd)

# For EMBED: a source that includes embed.h is made again when any of these files changes.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS *.json *.html *.css *.js *.svg)
foreach(source ${sources})
    file(STRINGS ${source} embeds REGEX "http/embed\\.h")
    if(embeds)
        set_source_files_properties(${source} TARGET_DIRECTORY seulad PROPERTIES
            OBJECT_DEPENDS "${assets}" COMPILE_DEFINITIONS ASSET_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/")
    endif()
endforeach()
