/* What the files of a pass share. */
#pragma once

#include "broker/pass/pass.h"
#include "proto/cluster/layer.h"
#include "proto/cubes/cubes.h"
#include "proto/cubes/ring.h"
#include "proto/match/run.h"
#include "proto/metrics/chronicle.h"

enum track_stage {
    TRACK_INHERITING, /* It waits to hear what the lane has. */
    TRACK_LOADING,
    TRACK_AWAITED, /* All has been sent, and the matcher is working through it. */
    TRACK_READY,
    TRACK_LOST,
};

/* The leader's end of a matcher's lane. */
struct track {
    struct stream *stream;
    uint64_t lane;
    uint64_t node;
    uint64_t region;
    unsigned users; /* Layouts. */
    enum track_stage stage;
    struct link *link;
    struct portrait *load;
    uint64_t known_end; /* It has been sent every change below this. */
    struct run_writer window;
    uint64_t events;
    uint64_t events_reported;
};

/* Cubes, and a track for each of their owners. */
struct layout {
    struct cubes *cubes;
    uint32_t count;
    struct track *tracks[OWNERS_MAX];
    uint64_t *cube_events;
    struct names names; /* Of the events that it last routed. */
    uint64_t names_serial;
    uint64_t planned_filters; /* What the stream had when the cubes were cut. */
    uint64_t planned_events;
};

/* The leader's end of a sequencer's feed. */
struct seat {
    struct stream *stream;
    uint64_t feed;
    uint64_t node;
    struct link *link; /* NULL once it is lost. */
    bool has_answered; /* In this pass. */
    uint64_t next;
};

struct commit_mark {
    uint64_t events_end;
    uint64_t at_ms;
};

/* In the log's count of events. */
struct flow {
    FIFO(struct commit_mark) marks; /* When each event of the backlog committed. */
    uint64_t counted;               /* They begin here... */
    uint64_t marked;                /* ...and end here. */

    /* Since the last sample. */
    uint64_t arrived;
    uint64_t passed;
    uint64_t waited_ms; /* The sum, for those that passed. */
};

struct sent_window {
    struct log_place end;
    uint64_t sent_ms;
    bool is_full;
    uint64_t committed_ns; /* These two are by the clock for metrics. */
    uint64_t sent_ns;
};

struct pass {
    uint64_t number;
    bool is_running; /* The matchers have heard of it, so windows may go. */
    bool is_broken;
    uint64_t restart_ms; /* A broken one waits until then. */
    struct log_place sent;
    struct log_place done;
    FIFO(struct sent_window) ahead; /* Between those two. */
    uint64_t window_bytes;
    uint64_t floor_sent;

    struct layout *layout; /* May be NULL. */
    struct layout *next;   /* Is being loaded. */
    struct sampler *sampler;
    bool wants_recut;
    uint64_t replace_ms; /* When lost tracks may next be replaced. */

    /* A matcher that cannot reach a sequencer still answers the leader. */
    uint64_t shunned;
    unsigned strikes;
    uint64_t strike_ms;

    struct seat *seats[SEATS_MAX];
    size_t seat_count;
    struct ring *ring;

    /* The nodes that it should be on, as of this generation of the cluster. */
    uint64_t generation;
    Wire__Settings widths;
    uint32_t ordered[LAYER_COUNT]; /* By the controller, for where those leave it open. */
    uint64_t matchers[OWNERS_MAX];
    size_t matcher_count;
    uint64_t sequencers[SEATS_MAX];
    size_t sequencer_count;

    struct chronicle commits; /* From `done` on. */
    uint64_t matching_ns;     /* As a sequencer last said. */

    struct flow flow;
    uint64_t report_ms;
    uint64_t reported_position;
    uint64_t recent_position; /* As of the report before that. */
};

/* A link has ended that the pass relied on. */
void pass_break(struct stream *stream);
void pass_take_progress(struct seat *seat, const Wire__Progress *progress);
