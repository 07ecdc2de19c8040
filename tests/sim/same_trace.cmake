# A seed gives the same trace in any process, and other seeds give another.

function(trace_of seeds result)
    execute_process(COMMAND ${SIM} --keep-going --seeds ${seeds} OUTPUT_VARIABLE output)
    if(NOT output MATCHES "trace ([0-9a-f]+)")
        message(FATAL_ERROR "seeds ${seeds} gave no trace:\n${output}")
    endif()
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

trace_of(1-10 first)
trace_of(1-10 again)
trace_of(11-20 other)
if(NOT first STREQUAL again)
    message(FATAL_ERROR "seeds 1-10 gave the trace ${first}, and then ${again}")
elseif(first STREQUAL other)
    message(FATAL_ERROR "seeds 1-10 and 11-20 both gave the trace ${first}")
endif()
