# Bugs that the checker must catch. Each is a simulator with a patched copy of one source file,
# which the linker takes in place of the library's.

# plant(NAME RULE FILE OLD NEW)
function(plant name rule file old new)
    set(original ${PROJECT_SOURCE_DIR}/${file})
    set(script ${CMAKE_CURRENT_SOURCE_DIR}/patch.cmake)
    add_custom_command(OUTPUT ${name}.c DEPENDS ${original} ${script} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DFROM=${original} -DTO=${name}.c "-DOLD=${old}" "-DNEW=${new}"
                -P ${script})
    add_executable(planted-${name} ../main/main.c ${name}.c)
    target_link_libraries(planted-${name} PRIVATE sim)
    set_target_properties(planted-${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin EXPORT_COMPILE_COMMANDS OFF)
    # Other tests show that these seeds break no rule without the bug.
    sim_test(planted_${name} planted-${name} --find ${rule} --seeds 1-300)
endfunction()

plant(acknowledged-before-sync durability broker/writer.c
      "stream->settings.sync == WIRE__SYNC__SYNC_SECOND && !must_sync"
      "!must_sync")
plant(cursor-off-by-one cursor broker/cursors.c
      "positions[count] = subscriber->appended = subscriber->reported;"
      "positions[count] = 1 + (subscriber->appended = subscriber->reported);")
plant(lost-retry progress client/core/outbox.c
      "outbox->sent_sequence = outbox->acknowledged_sequence;"
      "outbox->sent_sequence = outbox->sealed_sequence;")
plant(skipped-group-edge group sequencer/group.c
      "if (identity_find(&event, name_bytes(&group->key), &key))"
      "if (identity_find(&event, name_bytes(&group->key), &key) && entry.position % 16 != 0)")
plant(skipped-lockstep-edge lockstep sequencer/lockstep.c
      "step->awaited++;"
      "member->is_awaited = step->awaited == 0; step->awaited = 1;")
