#include "node/disk/keeper.h"

#include "node/disk/quiet_thread.h"
#include "node/disk/sealed.h"
#include "proto/base/must.h"

static const struct sealed_file file = {KEEPER_FILE_NAME, "SEULASCA", 0, 2 * MIB};

static void join_writer(struct keeper *keeper)
{
    if (keeper->is_writing) {
        pthread_join(keeper->writer, NULL);
        keeper->is_writing = false;
    }
}

static void answer(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop;
    (void)events;
    struct keeper *keeper = watcher->data;
    join_writer(keeper);
    keeper->kept(keeper->owner, keeper->outcome.status == STATUS_OK ? NULL : &keeper->outcome);
}

enum status keeper_open(struct keeper *keeper, struct error *error)
{
    ev_async_init(&keeper->has_written, answer);
    keeper->has_written.data = keeper;
    ev_async_start(keeper->loop, &keeper->has_written);
    return sealed_read(keeper->folder, &file, &keeper->record, error);
}

void keeper_close(struct keeper *keeper)
{
    join_writer(keeper);
    ev_async_stop(keeper->loop, &keeper->has_written);
    buffer_release(&keeper->record);
}

static void *write_record(void *self)
{
    struct keeper *keeper = self;
    keeper->outcome.status =
        sealed_write(keeper->folder, &file, buffer_bytes(&keeper->record), &keeper->outcome);
    ev_async_send(keeper->loop, &keeper->has_written);
    return NULL;
}

void keeper_keep(void *self, struct bytes record)
{
    struct keeper *keeper = self;
    MUST(!keeper->is_writing);
    buffer_clear(&keeper->record);
    buffer_append(&keeper->record, record);
    MUST(!keeper->record.failed);
    int code = quiet_thread_start(&keeper->writer, write_record, keeper);
    keeper->is_writing = code == 0;
    if (code != 0) {
        error_set(&keeper->outcome, STATUS_SYSTEM, "cannot start a thread: %s", strerror(code));
        ev_async_send(keeper->loop, &keeper->has_written);
    }
}
