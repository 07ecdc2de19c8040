#include "bench/peers/chart.h"

#include <math.h>

#include "bench/common/file.h"
#include "bench/peers/bars.h"
#include "bench/peers/cell.h"

struct extent {
    double least;
    double most;
};

/* Takes in each system's figures, or its lead. */
static void extend(struct extent *extent, const json_t *measure, bool is_of_leads)
{
    const char *name;
    json_t *system;
    json_object_foreach(json_object_get(measure, "systems"), name, system)
    {
        const json_t *range = is_of_leads ? json_object_get(system, "lead") : system;
        if (range != NULL) {
            extent->least = fmin(extent->least, number_at(range, "low"));
            extent->most = fmax(extent->most, number_at(range, "high"));
        }
    }
}

static void draw_measure(struct bars *bars, const json_t *measure)
{
    char title[128];
    snprintf(title, sizeof title, "%s (%s is better)", text_at(measure, "title"),
             json_is_true(json_object_get(measure, "more_is_better")) ? "more" : "less");
    struct extent extent = {0};
    extend(&extent, measure, false);
    bars_add_panel(bars, title, extent.most);
    const char *name;
    json_t *system;
    json_object_foreach(json_object_get(measure, "systems"), name, system)
    {
        bars_add(bars, name, system,
                 bytes_starts_with(bytes_from_text(name), bytes_from_text("seula")));
    }
}

static const json_t *first_measure(const json_t *row)
{
    return json_array_get(json_object_get(row, "measures"), 0);
}

static void draw_leads(struct bars *bars, const json_t *row, struct extent extent)
{
    size_t count = 0;
    const char *name;
    json_t *system;
    json_object_foreach(json_object_get(first_measure(row), "systems"), name, system)
    {
        const json_t *lead = json_object_get(system, "lead");
        if (lead != NULL && count++ == 0) {
            char title[256];
            snprintf(title, sizeof title, "%s. %s", text_at(row, "title"),
                     text_at(first_measure(row), "title"));
            bars_add_ratio_panel(bars, title, extent.least, extent.most);
        }
        if (lead != NULL) {
            bars_add(bars, name, lead, number_at(lead, "median") >= 1);
        }
    }
}

static enum status save(struct bars *bars, const char *title, const char *folder, const char *stem,
                        struct error *error)
{
    char name[64];
    snprintf(name, sizeof name, "%s.svg", stem);
    struct buffer svg = {0};
    bars_finish(bars, title, &svg);
    enum status status = file_write(folder, name, buffer_bytes(&svg), error);
    buffer_release(&svg);
    return status;
}

enum status chart_save(const json_t *report, const char *folder, struct error *error)
{
    const json_t *rows = json_object_get(report, "rows");
    struct bars bars = {0};
    struct extent leads = {1, 1};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *measures = json_object_get(row, "measures");
        for (size_t k = 0; k < json_array_size(measures); k++) {
            draw_measure(&bars, json_array_get(measures, k));
        }
        enum status status =
            save(&bars, text_at(row, "title"), folder, text_at(row, "name"), error);
        if (status != STATUS_OK) {
            return status;
        }
        extend(&leads, first_measure(row), true);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        draw_leads(&bars, json_array_get(rows, i), leads);
    }
    return save(&bars, "Seula's lead, on a logarithmic scale. Below 1x, the other system is better",
                folder, "leads", error);
}
