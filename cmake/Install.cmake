# What `cmake --install` puts where. Only the systemd unit names the prefix, so the rest can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS seula_shared EXPORT seula
        LIBRARY COMPONENT library NAMELINK_COMPONENT development)
install(FILES client/include/seula.h TYPE INCLUDE COMPONENT development)

set(staged ${PROJECT_BINARY_DIR}/share)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/seula)
install(EXPORT seula NAMESPACE seula:: FILE seula-config.cmake DESTINATION ${cmake_folder}
        COMPONENT development)
write_basic_package_version_file(${staged}/seula-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/seula-config-version.cmake DESTINATION ${cmake_folder}
        COMPONENT development)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
           BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
           BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE prefix_to_lib)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
           BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE prefix_to_include)
configure_file(cmake/seula.pc.in ${staged}/seula.pc @ONLY)
install(FILES ${staged}/seula.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

if(SEULA_LIBRARY_ONLY)
    return()
endif()

install(TARGETS seulad seula seula-bench)

set(data ${CMAKE_INSTALL_DATADIR}/seula)
set(doc ${CMAKE_INSTALL_DATAROOTDIR}/doc/seula)
install(PROGRAMS node/deploy/kubernetes-driver.sh node/deploy/ssh-driver.sh DESTINATION ${data})
install(DIRECTORY node/deploy/ DESTINATION ${data} FILES_MATCHING
        PATTERN *.yaml PATTERN *.yml PATTERN Containerfile PATTERN debian EXCLUDE)
install(FILES node/http/openapi.json DESTINATION ${data})
install(FILES README.md LICENSE DESTINATION ${doc})
install(DIRECTORY docs DESTINATION ${doc} PATTERN man EXCLUDE)
install(DIRECTORY client/examples DESTINATION ${doc} FILES_MATCHING PATTERN *.c)
foreach(program seula seulad seula-bench)
    install(FILES node/deploy/completion.sh RENAME ${program}
            DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/bash-completion/completions)
endforeach()

# The rest is written by running the programs.
if(SEULA_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

set(pages seula.1 seula-bench.1 libseula.3 seulad.8)
list(TRANSFORM pages PREPEND ${staged}/)
file(GLOB writers CONFIGURE_DEPENDS docs/man/*)
add_custom_command(
    OUTPUT ${pages} ${staged}/seulad.conf
    COMMAND ${PROJECT_SOURCE_DIR}/docs/man/write.sh $<TARGET_FILE_DIR:seulad> ${staged}
            ${PROJECT_VERSION}
    DEPENDS seulad seula seula-bench client/include/seula.h ${writers}
    COMMENT "Writing the man pages and the config" VERBATIM)
add_custom_target(seula_manuals ALL DEPENDS ${pages} ${staged}/seulad.conf)
foreach(page ${pages})
    string(REGEX MATCH ".$" section ${page})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
install(FILES ${staged}/seulad.conf DESTINATION ${data})

configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake)

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Package.cmake)
endif()
