/* The HTTP socket, its TLS and its connections, through libmicrohttpd. */
#pragma once

#include <ev.h>
#include <microhttpd.h>

#include "node/http/certificate.h"
#include "proto/link/address.h"

struct frontend;

struct listener {
    struct frontend *frontend;
    struct MHD_Daemon *daemon;
    struct address address; /* With the port that was picked. */
    size_t caller_count;
    struct certificate_files certificates;
};

/* One connection. */
struct caller {
    struct frontend *frontend;
    int descriptor;
    gnutls_session_t tls; /* These two are NULL without TLS. */
    struct certificate *certificate;
    bool is_surplus; /* It came when there were max-connections already. */
    bool has_nul;    /* In its latest URL, which libmicrohttpd would cut there. */
    ev_timer patience;
};

/* STATUS_CONFLICT if the address is taken. A failure leaves nothing to close. */
MUST_USE enum status listener_open(struct listener *listener, struct frontend *frontend,
                                   struct error *error);
void listener_close(struct listener *listener);

/* Does all that opening does, but for binding. */
MUST_USE enum status listener_check(struct frontend *frontend, struct error *error);

/* It is readable when a run is due. So is one after a call has resumed. */
int listener_descriptor(const struct listener *listener);

/* Returns when to call it again. */
uint64_t listener_run(struct listener *listener, uint64_t now_ms);

/* http-timeout, as libmicrohttpd takes it. */
unsigned listener_idle_s(const struct listener *listener);

struct caller *caller_of(struct MHD_Connection *connection);

/* Between these two, the connection is cut once http-timeout has passed, however it dribbles. */
void caller_start_clock(struct caller *caller);
void caller_stop_clock(struct caller *caller);
