/* The routes. openapi.json describes each, and a test holds the two together. */
#pragma once

#include "node/http/call.h"

/* For an endpoint's `rights`. Any one bit will do, over its {stream}, or else over every stream. */
enum {
    NEEDS_TOKEN = 0, /* With any rights. */
    NEEDS_PUBLISH = 1U << RIGHT_PUBLISH,
    NEEDS_SUBSCRIBE = 1U << RIGHT_SUBSCRIBE,
    NEEDS_ADMIN = 1U << RIGHT_ADMIN,
    NEEDS_NOTHING = 1U << 8, /* It is open to all, from any page. */
};

struct endpoint {
    const char *method; /* GET serves HEAD too. */
    const char *path;   /* With {stream}, and one other part in braces, for any one segment. */
    unsigned rights;
    void (*serve)(struct call *call);
    const char *command;    /* For admin_relay. */
    const char *parameters; /* Under /v1, the query's names, with spaces between them. */
    bool streams_body;      /* It is served before its body comes, and sets a task to take it. */
};

/* Sets the call's endpoint, stream and subject if there is one for its method. `methods` gets all
 * that its path has, as for the header Allow, and stays empty if the path is unknown. */
void endpoints_find(struct call *call, struct buffer *methods);
