# Bugs that the checker must catch. Each is a simulator with a patched copy of one source file,
# which the linker takes in place of the library's.

# plant(NAME RULE FILE OLD NEW [SCENARIO])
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
    # Other tests show that these runs break no rule without the bug.
    set(runs --seeds 1-300)
    if(ARGN)
        set(runs --seeds 1-3 ${CMAKE_CURRENT_SOURCE_DIR}/../scenarios/${ARGN}.txt)
    endif()
    sim_test(planted_${name} planted-${name} --find ${rule} ${runs})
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

# Fencing: a leader that is cut off goes on alone, without etcd's word.
plant(unfenced-leader durability broker/replica/lead.c
      "if (member != NULL || follower->is_joining || follower->was_proposed) {"
      "if ((member != NULL && !follower_is_failing(follower)) || follower->is_joining) {"
      cluster-deposed-leader)

# The in-sync set: it shrinks to one copy, and a replica outside it is elected.
plant(no-minimum progress broker/replica/amendment.c
      "(wanted->count + 1) / 2" "1U"
      cluster-one-copy-is-not-enough)
plant(unclean-election durability broker/replica/steward.c
      "} else if (is_trusted) {"
      "} else if (stream->log.end.position > 0 && !is_trusted && \
                  cluster_find(stream->broker->cluster, charter->leader) == NULL) { \
           struct charter forged = *charter; forged.in_sync_count = 0; forged.minimum = 1; \
           charter_add_in_sync(&forged, own_copy(stream)); stand(stream, &forged); \
       } else if (is_trusted) {"
      cluster-stale-replica-does-not-lead)

# Handover: windows in flight are not sent again, and an inherited matcher misses changes.
plant(windows-not-resent status broker/pass/pass.c
      "pass->sent = pass->done;"
      "pass->sent = pass->done = pass->number > 1 ? pass->sent : pass->done;")
plant(heir-skips-changes hole broker/pass/track.c
      "track->known_end = end;"
      "track->known_end = stream->log.committed.position;"
      cluster-heir-updates-the-matcher)
