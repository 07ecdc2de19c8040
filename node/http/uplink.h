/* The frontend's session with its cluster, which begins at the node's own port. One that fails is
 * begun again. */
#pragma once

#include "client/core/session.h"
#include "node/dials.h"
#include "node/settings.h"

struct uplink {
    struct session session;
    struct dials dials;
    struct address_text seed;
    uint64_t now_ms;
    uint64_t renew_ms; /* 0 unless it has failed. */
};

void uplink_open(struct uplink *uplink, struct ev_loop *loop, const struct settings *settings,
                 const struct curve_keys *keys);

/* All that used the session must have been released. */
void uplink_close(struct uplink *uplink);

void uplink_receive(struct uplink *uplink, uint64_t now_ms);

/* It is due after any use of the session. Returns when both are due again. */
uint64_t uplink_step(struct uplink *uplink, uint64_t now_ms);

/* Fails all that uses the session, now and later, since the server is stopping. */
void uplink_end(struct uplink *uplink);
