#include "client/cli/printer.h"

#include <strings.h>

#include "client/cli/output.h"
#include "client/cli/remote.h"
#include "client/cli/report.h"
#include "proto/base/must.h"
#include "proto/base/number.h"
#include "proto/formats/json.h"

#define PLENTY_BYTES (64 * KIB)

/* `list` has commas between the columns, or is NULL. */
static struct csv_writer *make_csv_writer(const char *list, bool with_meta)
{
    ARRAY(const char *) columns = {0};
    char *copy = must_have(strdup(list != NULL ? list : ""));
    char *rest = NULL;
    for (char *name = strtok_r(copy, ",", &rest); name != NULL; name = strtok_r(NULL, ",", &rest)) {
        MUST(ARRAY_PUSH(&columns, name + strspn(name, " ")));
    }
    struct csv_writer_options options = {
        .with_meta = with_meta,
        .columns = columns.items,
        .column_count = columns.count,
        .warning = report_warning,
    };
    struct csv_writer *writer = must_have(csv_writer_new(&options));
    ARRAY_RELEASE(&columns);
    free(copy);
    return writer;
}

enum status printer_prepare(struct printer *printer, const struct arguments *arguments,
                            struct error *error)
{
    const char *format = arguments_value(arguments, "format");
    const char *columns = arguments_value(arguments, "columns");
    printer->with_meta = arguments_has(arguments, "meta");
    if (format != NULL && strcasecmp(format, "csv") == 0) {
        printer->csv = make_csv_writer(columns, printer->with_meta);
        /* A group and a lockstep set send no more until these are acknowledged. */
        printer->may_hold_back = arguments_has(arguments, "until-end") &&
                                 !arguments_has(arguments, "group") &&
                                 !arguments_has(arguments, "lockstep");
    } else if (format != NULL && strcasecmp(format, "jsonl") != 0) {
        return FAIL(error, STATUS_INVALID, "--format: sub writes jsonl or csv, not '%s'", format);
    } else if (columns != NULL) {
        return FAIL(error, STATUS_INVALID, "--columns needs --format csv");
    }
    return STATUS_OK;
}

void printer_release(struct printer *printer)
{
    csv_writer_free(printer->csv);
    names_release(&printer->names);
    buffer_release(&printer->text);
    ARRAY_RELEASE(&printer->matched);
}

static void write_json_with_meta(struct buffer *out, const struct event *event,
                                 const struct csv_meta *meta)
{
    buffer_append_text(out, "{\"position\": ");
    number_write_integer(out, (int64_t)meta->position);
    buffer_append_text(out, ", \"matched\": [");
    for (size_t i = 0; i < meta->matched_count; i++) {
        if (i > 0) {
            buffer_append_text(out, ", ");
        }
        number_write_integer(out, (int64_t)meta->matched[i]);
    }
    buffer_append_text(out, "], \"event\": ");
    json_write_event(out, event);
    buffer_append_text(out, "}\n");
}

static struct csv_meta meta_of(struct printer *printer, const seula_event *received)
{
    size_t count = 0;
    const uint64_t *ids = seula_event_matched(received, &count);
    printer->matched.count = 0;
    for (size_t i = 0; printer->with_meta && i < count; i++) {
        MUST(ARRAY_PUSH(&printer->matched, filter_number(ids[i])));
    }
    return (struct csv_meta){seula_event_position(received), printer->matched.items,
                             printer->matched.count};
}

/* After a failure some events are lost, so nothing later may be written or count as written. */
static enum status write_text(struct printer *printer, enum status so_far, struct error *error)
{
    if (printer->has_failed) {
        return STATUS_END;
    }
    enum status status = so_far == STATUS_OK ? output_write(&printer->text, error) : so_far;
    printer->has_failed = status != STATUS_OK;
    return status;
}

static enum status add_event(struct printer *printer, const struct event *event,
                             const seula_event *received, struct error *error)
{
    struct csv_meta meta = meta_of(printer, received);
    if (printer->csv != NULL) {
        size_t size = printer->text.size;
        enum status status = csv_writer_add(printer->csv, &printer->text, event, &meta, error);
        printer->is_holding = printer->text.size == size;
        return status;
    }
    if (printer->with_meta) {
        write_json_with_meta(&printer->text, event, &meta);
    } else {
        json_write_event(&printer->text, event);
        buffer_append_u8(&printer->text, '\n');
    }
    return STATUS_OK;
}

enum status printer_add(struct printer *printer, const seula_event *received, struct error *error)
{
    const void *names = NULL;
    const void *body = NULL;
    size_t names_size = 0;
    size_t body_size = 0;
    MUST(seula_event_to_wire(received, &names, &names_size, &body, &body_size, NULL) == SEULA_OK);
    enum status status = names_load(&printer->names, bytes_of(names, names_size), error);
    if (status == STATUS_OK) {
        struct bytes encoded = bytes_of(body, body_size);
        struct event event = event_take(&encoded, &printer->names);
        status = add_event(printer, &event, received, error);
    }
    if (status != STATUS_OK || printer->text.failed || printer->text.size >= PLENTY_BYTES) {
        status = write_text(printer, status, error);
    }
    return status;
}

enum status printer_pause(struct printer *printer, struct error *error)
{
    return printer->may_hold_back ? write_text(printer, STATUS_OK, error)
                                  : printer_flush(printer, error);
}

enum status printer_flush(struct printer *printer, struct error *error)
{
    enum status status =
        printer->csv != NULL ? csv_writer_flush(printer->csv, &printer->text, error) : STATUS_OK;
    printer->is_holding = false;
    return write_text(printer, status, error);
}
