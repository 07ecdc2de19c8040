/* Takes a stream's records from appended to committed, a group at a time: whatever came while the
 * last group was being synced is the next. Nothing takes effect, and nobody is answered, until
 * then. It also does the stream's other writing, since only one such job may be out. */
#pragma once

#include "broker/state.h"

/* Starts the next job, if there is one and none is out. A log in memory commits at once. */
void commit_advance(struct stream *stream);

/* Takes the result of that job. The stream may be freed. */
void commit_finish_job(struct stream *stream, const struct disk_job *job);

/* A job for the stream's folder, to be filled in and then submitted. */
struct disk_job *commit_new_job(const struct stream *stream);
void commit_submit(struct broker *broker, struct disk_job *job);
