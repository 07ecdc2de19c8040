# Copies the file FROM to TO, with NEW in the place of OLD, which must be there exactly once.

file(READ ${FROM} text)
string(FIND "${text}" "${OLD}" first)
string(FIND "${text}" "${OLD}" last REVERSE)
if(first EQUAL -1 OR NOT first EQUAL last)
    message(FATAL_ERROR "${FROM} must have this text exactly once:\n  ${OLD}\n"
                        "Bring the bug up to date in ${CMAKE_CURRENT_LIST_DIR}/CMakeLists.txt")
endif()
string(REPLACE "${OLD}" "${NEW}" text "${text}")
file(WRITE ${TO} "${text}")
