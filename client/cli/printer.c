#include "client/cli/printer.h"

#include <strings.h>

#include "client/cli/output.h"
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
        printer->may_hold_back = arguments_has(arguments, "until-end");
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

static enum status add_event(struct printer *printer, const struct event *event,
                             const seula_event *received, struct error *error)
{
    struct csv_meta meta = {.position = seula_event_position(received)};
    meta.matched = seula_event_matched(received, &meta.matched_count);
    if (printer->csv != NULL) {
        return csv_writer_add(printer->csv, &printer->text, event, &meta, error);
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
    if (status == STATUS_OK && printer->text.size >= PLENTY_BYTES) {
        status = output_write(&printer->text, error);
    }
    return status;
}

enum status printer_pause(struct printer *printer, struct error *error)
{
    return printer->may_hold_back ? output_write(&printer->text, error)
                                  : printer_flush(printer, error);
}

enum status printer_flush(struct printer *printer, struct error *error)
{
    enum status status =
        printer->csv != NULL ? csv_writer_flush(printer->csv, &printer->text, error) : STATUS_OK;
    return status == STATUS_OK ? output_write(&printer->text, error) : status;
}
