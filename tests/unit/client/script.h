/* The client's core among brokers that say what a test tells them to, on a clock of its own. */
#pragma once

#include "client/core/session.h"
#include "proto/base/fifo.h"

enum {
    ACTORS = 3,
    DIALS_MAX = 4096
};

/* A broker. They are "a:1", "b:1" and "c:1", and the first is also "alias:1". */
struct actor {
    struct script *script;
    const char *address;
    struct links *links;
    struct link *greeting; /* The latest. */
    struct link *work;     /* The latest publisher's, subscriber's or request's. */

    const char *leader;    /* What it says of the stream "s". It leads any other itself. */
    const char *sequencer; /* What its Placed names. */
    struct error refusal;  /* Of every link, unless it is STATUS_OK. */
    bool is_dead;          /* Nothing reaches it, and it says nothing. */
    bool is_quiet;         /* It sends no pings. */
    bool holds_requests;

    unsigned dials;
    unsigned connections; /* That have not been hung up. */
    unsigned asked;       /* First messages of work... */
    unsigned served;      /* ...and those that it did not send on. */
    unsigned locates;
    unsigned attaches;
};

struct script_frame {
    uint64_t peer;
    struct slice encoded;
};

struct script {
    struct session session;
    struct actor actors[ACTORS];
    struct actor *peers[DIALS_MAX]; /* NULL once hung up. */
    uint64_t last_peer;
    FIFO(struct script_frame) frames;
    uint64_t now_ms;
    uint64_t due_ms; /* The session is stepped only when it has asked to be. */
};

/* All say that "a:1" leads. The session is not yet begun. */
struct script *script_new(void);
void script_free(struct script *script);

/* Frames take no time. */
void script_run(struct script *script, uint64_t span_ms);

void script_appoint(struct script *script, const char *leader);

/* It dies, and the client sees its connections break. */
void script_kill(struct actor *actor);

/* It closes its link of work, as when a stream moves. */
void script_dismiss(struct actor *actor);

struct watcher script_watcher(void);
