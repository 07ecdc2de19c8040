/* The real cores of a server and of its clients, joined by queues of real encoded frames, with a
 * disk in memory and a clock that moves only when told. Nothing happens until the rig is stepped.
 */
#pragma once

#include "client/core/session.h"
#include "node/core/switchboard.h"
#include "proto/base/fifo.h"
#include "tests/rig/memory_disk.h"

struct rig_client {
    struct rig *rig;
    uint64_t peer; /* As the server knows it. */
    struct session session;
    size_t received_bytes;
    bool is_cut_off;   /* Frames to it and from it are lost. */
    bool is_suspended; /* It sends no pings. */
};

struct rig_frame {
    uint64_t peer;
    struct slice encoded;
};

struct rig {
    struct switchboard_config config; /* May be changed before a start. */
    struct switchboard *board;
    struct memory_disk disk;
    bool disk_is_paused;
    struct moment now;
    ARRAY(struct rig_client *) clients;
    FIFO(struct rig_frame) to_server;
    FIFO(struct rig_frame) to_clients;
    FIFO(struct disk_job *) jobs;
    struct error last_notice;
};

/* With the default settings, and not yet started. */
struct rig *rig_new(uint64_t seed);
void rig_free(struct rig *rig);

/* Starts the server on what the disk holds. One that is running is killed first, and its clients
 * lose their links. */
void rig_start(struct rig *rig);

struct rig_client *rig_connect(struct rig *rig);

enum rig_part {
    RIG_TO_SERVER,
    RIG_SERVER,
    RIG_DISK,
    RIG_TO_CLIENTS,
    RIG_PART_COUNT,
};

/* Moves one frame, does one job, or steps the server once. False if that part had nothing to do. */
bool rig_step(struct rig *rig, enum rig_part part);

/* Steps until nothing more happens. */
void rig_settle(struct rig *rig);

/* Lets time pass, in small ticks. Only then do clients reconnect, and send what they have put off.
 */
void rig_wait_ms(struct rig *rig, uint64_t wait_ms);

static inline void rig_wait(struct rig *rig, unsigned seconds)
{
    rig_wait_ms(rig, seconds * UINT64_C(1000));
}

/* A watcher that does nothing, since a test looks for itself. */
struct watcher rig_watcher(void);
