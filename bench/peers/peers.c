/* seula-bench peers: Seula and other brokers, in turns on the same work. */
#include "bench/command.h"
#include "bench/common/file.h"
#include "bench/peers/chart.h"
#include "bench/peers/choice.h"
#include "bench/peers/table.h"
#include "proto/base/must.h"

#define JSON_STYLE (JSON_INDENT(1) | JSON_REAL_PRECISION(9))

typedef ARRAY(struct row) schedule;

/* NULL if it is not installed. The report then says so, under `name`. */
static json_t *require(json_t *report, const char *name, const struct program *program)
{
    json_t *skipped = json_object_get(report, "skipped");
    json_t *version = json_object_get(skipped, name) == NULL ? machine_find_version(program) : NULL;
    if (version == NULL) {
        json_object_set_new(
            skipped, name,
            json_sprintf("it needs Debian's %s, which ./dev bench installs", program->package));
    }
    return version;
}

static bool enrol(json_t *report, const struct contender *contender)
{
    json_t *systems = json_object_get(report, "systems");
    if (json_object_get(systems, contender->name) != NULL) {
        return true;
    }
    if (contender->run == NULL) {
        json_object_set_new(json_object_get(report, "skipped"), contender->name,
                            json_string("it needs a build with -DSEULA_LIBNATS=ON and Debian's "
                                        "libnats-dev, which ./dev bench makes"));
        return false;
    }
    json_t *version = contender->program != NULL
                          ? require(report, contender->name, contender->program)
                          : json_string(SEULA_BUILD_VERSION);
    return version != NULL &&
           json_object_set_new(systems, contender->name,
                               json_pack("{so ss ss}", "version", version, "setup",
                                         contender->setup, "acknowledgement",
                                         contender->acknowledgement)) == 0;
}

static bool can_run(json_t *report, const struct row *row, const struct contender *contender)
{
    if (contender != &seula_contender || row->replicas <= 1) {
        return enrol(report, contender);
    }
    json_t *version = require(report, "seula with replicas", &etcd_program);
    bool has_etcd = version != NULL;
    json_decref(version);
    return has_etcd && enrol(report, contender);
}

static schedule make_schedule(const struct choice *choice, json_t *report)
{
    schedule chosen = {0};
    for (const struct row *whole = rows; whole->name != NULL; whole++) {
        struct row row = choice_apply(choice, whole);
        size_t count = 0;
        for (size_t i = 0; row.contenders[i] != NULL; i++) {
            row.contenders[count] = row.contenders[i];
            count += can_run(report, &row, row.contenders[i]);
        }
        row.contenders[count] = NULL;
        MUST(count == 0 || ARRAY_PUSH(&chosen, row));
    }
    return chosen;
}

static enum status save(const json_t *report, const char *folder, struct error *error)
{
    char *text = must_have(json_dumps(report, JSON_STYLE));
    enum status status = file_write(folder, "report.json", bytes_from_text(text), error);
    free(text);
    return status == STATUS_OK ? chart_save(report, folder, error) : status;
}

/* Each row is shown and saved as it ends, so an interruption loses no more than one. */
static enum status run_rows(const struct choice *choice, const schedule *chosen, json_t *report,
                            struct error *error)
{
    size_t failures = 0;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < chosen->count; i++) {
        json_t *row = NULL;
        if ((status = contest_run(&chosen->items[i], &choice->terms, &row, error)) != STATUS_OK) {
            break;
        }
        json_array_append_new(json_object_get(report, "rows"), row);
        failures += json_object_size(json_object_get(row, "failures"));
        if (!choice->wants_json) {
            table_print_row(row);
        }
        status = choice->folder != NULL ? save(report, choice->folder, error) : STATUS_OK;
    }
    if (status == STATUS_OK && chosen->count == 0) {
        return FAIL(error, STATUS_NOT_FOUND, "none of those systems is installed");
    }
    return status == STATUS_OK && failures > 0
               ? FAIL(error, STATUS_SYSTEM, "the report lists %zu failure%s", failures,
                      failures == 1 ? "" : "s")
               : status;
}

static enum status run(int count, char **arguments, struct error *error)
{
    struct choice choice;
    json_t *machine = NULL;
    enum status status = choice_parse(&choice, count, arguments, error);
    if (status != STATUS_OK ||
        (choice.folder != NULL && (status = folder_make(choice.folder, error)) != STATUS_OK) ||
        (status = machine_describe(&machine, error)) != STATUS_OK) {
        return status;
    }
    machine_extend_path();
    json_t *report = must_have(json_pack(
        "{so sI sf s{} s{} s[]}", "machine", machine, "runs", (json_int_t)choice.terms.runs,
        "duration_s", (double)choice.terms.duration_ms / 1000, "systems", "skipped", "rows"));
    schedule chosen = make_schedule(&choice, report);
    if (!choice.wants_json) {
        table_print_preface(report);
    }
    load_catch_signals();
    status = run_rows(&choice, &chosen, report, error);
    if (choice.wants_json) {
        json_dumpf(report, stdout, JSON_STYLE);
        putchar('\n');
    }
    ARRAY_RELEASE(&chosen);
    json_decref(report);
    return status;
}

const struct command peers_command = {
    .name = "peers",
    .usage = "[OPTION...]",
    .help =
        "Starts Seula and the other brokers that are installed, on loopback, and runs them in "
        "turns\n"
        "on the same work. Every delivery is checked. The rows, and the systems in each, are:\n\n",
    .run = run,
    .describe_options = choice_describe,
};
