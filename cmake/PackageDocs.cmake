# Adds to the staged files what Debian asks of a package's documents.

set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/seula)

file(RENAME ${doc}/LICENSE ${doc}/copyright)
configure_file(${CPACK_SEULA_SOURCE}/node/deploy/debian/lintian-overrides
               ${share}/lintian/overrides/seula COPYONLY)

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "seula (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from the source, whose git log lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${now}
")

file(GLOB pages ${share}/man/*/*)
execute_process(COMMAND gzip -9n ${pages} ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask was.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
