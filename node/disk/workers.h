/* Threads that do disk jobs off the loop. The queue is bounded by those who submit: one write for
 * each stream, and the sequencer's few reads. */
#pragma once

#include <ev.h>

#include "broker/disk.h"
#include "node/disk/folder.h"

struct workers;

/* `finish` is called on the loop, and takes the job. */
struct workers *workers_new(struct ev_loop *loop, struct folder *folder,
                            void (*finish)(void *owner, struct disk_job *job), void *owner);

/* Waits for the jobs that have begun, and frees every job without finishing it. */
void workers_free(struct workers *workers);

void workers_submit(struct workers *workers, struct disk_job *job);
