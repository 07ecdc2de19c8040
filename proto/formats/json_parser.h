/* json_read_event for a run of events: it keeps yajl's memory, and says where a fault is. */
#pragma once

#include <setjmp.h>

#include "proto/base/arena.h"
#include "proto/formats/json.h"

/* A zeroed struct is ready. It must not move once it has been used. */
struct json_parser {
    size_t fault_offset; /* After a failure, its place in the text. */

    struct yajl_handle_t *yajl;
    struct arena memory;
    jmp_buf out_of_memory;

    const struct limits *limits;
    struct event_builder *builder;
    struct error *error;
    enum status status;
    uint64_t depth;
    uint64_t open_lists;
    uint64_t attributes;
    bool at_first_member; /* Of a nested object. */
    bool is_complete;
};

void json_parser_release(struct json_parser *parser);

/* As json_read_event, for text that is known to be UTF-8. It also gives the finished event. */
MUST_USE enum status json_parser_read(struct json_parser *parser, struct bytes text,
                                      const struct limits *limits, struct event_builder *builder,
                                      struct event *event, struct error *error);
