# The .deb, which `cpack` makes in the build folder.

set(SEULA_MAINTAINER "The Seula authors <seula@seula.invalid>" CACHE STRING
    "Who the .deb names as its maintainer")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT ${SEULA_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "content-based publish/subscribe broker")
set(CPACK_PACKAGE_DESCRIPTION [[
Publishers send events, and each subscriber gets those that match its SQL
filters, in one order, from a durable log. It runs on one machine, or as a
cluster that grows and shrinks with its load.

This package has the server, the command-line client, the benchmarks, and the
C library with its header.]])
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/PackageDocs.cmake)
set(CPACK_SEULA_SOURCE ${PROJECT_SOURCE_DIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, curl, etcd-server, jq, openssh-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/node/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
