/* Brings streams back from what their host reads from the disk. Clients do not outlive the process,
 * so only events are taken from a log. */
#include "broker/log/settings_file.h"
#include "broker/stream.h"

struct stream *broker_restore_begin(struct broker *broker, const char *name)
{
    return stream_new(broker, bytes_from_text(name), WIRE__STORAGE__STORAGE_DISK);
}

enum status broker_restore_settings(struct stream *stream, struct bytes file, struct error *error)
{
    Wire__Storage storage;
    enum status status = settings_file_decode(file, &storage, error);
    if (status == STATUS_OK) {
        stream->storage = storage;
    }
    return status;
}

static void see_events(void *catalog, const struct record *record, const struct names *names)
{
    catalog_note(catalog, record, names);
}

enum status broker_restore_segment(struct stream *stream, const struct segment_file *file,
                                   size_t *kept_bytes, struct error *error)
{
    if (stream->storage != WIRE__STORAGE__STORAGE_DISK) {
        return FAIL(error, STATUS_DAMAGED, "its storage is memory, but its folder has segments");
    }
    return recovery_read(&stream->log, file,
                         &(struct recovery_observer){see_events, &stream->catalog}, kept_bytes,
                         error);
}

void broker_restore_end(struct stream *stream, const struct error *problem)
{
    /* A log that starts empty is a new one, whatever the header that was cut away had said. */
    if (stream->log.extents.count == 0) {
        stream->log.incarnation = random_next(&stream->broker->random);
    }
    stream_start(stream);
    if (problem != NULL) {
        stream_stop(stream, problem);
    }
}
