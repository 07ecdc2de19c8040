/* Writes a stream's log, a group of records at a time: whatever came while the last group was being
 * synced is the next. It also writes the stream's small files, and removes its folder, since only
 * one such job may be out. */
#pragma once

#include "broker/state.h"

/* Starts the next job, if there is one and none is out. */
void writer_advance(struct stream *stream);

/* Takes the result of that job. The stream may be freed. */
void writer_finish_job(struct stream *stream, const struct disk_job *job);

/* Forgets the records from `place` on, which are not committed, here and on disk. No job is out. */
void writer_cut(struct stream *stream, struct log_place place);

/* Whether the small files hold what they should. */
static inline bool writer_has_saved(const struct writer *writer)
{
    return !writer->wants_settings_file && !writer->wants_copy_file && !writer->is_saving;
}

/* A job for the stream's folder, to be filled in and then submitted. */
struct disk_job *writer_new_job(const struct stream *stream);
void writer_submit(struct broker *broker, struct disk_job *job);
