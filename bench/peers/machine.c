#include "bench/peers/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench/common/clock.h"
#include "bench/peers/figures.h"
#include "proto/base/buffer.h"
#include "proto/base/must.h"

enum {
    SYNCS = 21
};

void machine_extend_path(void)
{
    struct buffer path = {0};
    buffer_print(&path, "%s:/usr/sbin", getenv("PATH") != NULL ? getenv("PATH") : "/usr/bin");
    MUST(setenv("PATH", buffer_text(&path), true) == 0);
    buffer_release(&path);
}

/* What the file has between `before` and the first of `ends`, or NULL. */
static json_t *find_text(FILE *file, const char *before, const char *ends)
{
    char *text = NULL;
    size_t capacity = 0;
    const char *found = getdelim(&text, &capacity, '\0', file) > 0 ? strstr(text, before) : NULL;
    found = found != NULL ? found + strlen(before) : NULL;
    json_t *string = found != NULL ? json_stringn(found, strcspn(found, ends)) : NULL;
    free(text);
    return string;
}

json_t *machine_find_version(const struct program *program)
{
    struct buffer command = {0};
    buffer_print(&command, "%s 2>/dev/null", program->version_command);
    FILE *output = must_have(popen(buffer_text(&command), "re"));
    json_t *version = find_text(output, program->before_version, " \n");
    pclose(output);
    buffer_release(&command);
    return version;
}

static enum status time_sync(double *sync_us, struct error *error)
{
    const char *folder = getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seula-sync-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    bool is_well = file >= 0 && unlink(path) == 0;
    double times_us[SYNCS];
    for (size_t i = 0; is_well && i < SYNCS; i++) {
        double start_s = steady_seconds();
        is_well = write(file, path, 100) == 100 && fdatasync(file) == 0;
        times_us[i] = (steady_seconds() - start_s) * 1e6;
    }
    enum status status =
        is_well ? STATUS_OK : FAIL(error, STATUS_SYSTEM, "cannot write in %s: %m", folder);
    *sync_us = is_well ? range_of(times_us, SYNCS).median : 0;
    if (file >= 0) {
        close(file);
    }
    return status;
}

enum status machine_describe(json_t **machine, struct error *error)
{
    double sync_us = 0;
    enum status status = time_sync(&sync_us, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct utsname names;
    struct sysinfo facts;
    cpu_set_t cores;
    double load = 0;
    MUST(uname(&names) == 0 && sysinfo(&facts) == 0 && getloadavg(&load, 1) == 1 &&
         sched_getaffinity(0, sizeof cores, &cores) == 0);
    FILE *file = must_have(fopen("/proc/cpuinfo", "re"));
    json_t *processor = find_text(file, "model name\t: ", "\n");
    fclose(file);
    *machine = must_have(json_pack(
        "{so si sI ss++ sf sf}", "processor",
        processor != NULL ? processor : json_string(names.machine), "cores", CPU_COUNT(&cores),
        "memory_bytes", (json_int_t)facts.totalram * facts.mem_unit, "kernel", names.sysname, " ",
        names.release, "sync_us", sync_us, "load_before", load));
    return STATUS_OK;
}
