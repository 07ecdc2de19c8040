#include "bench/papers/sheet.h"

#include "proto/base/must.h"

struct sheet sheet_of(const struct layout *layout)
{
    return (struct sheet){.layout = layout, .rows = must_have(json_array())};
}

void sheet_release(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->curves.count; i++) {
        free(sheet->curves.items[i].name);
        ARRAY_RELEASE(&sheet->curves.items[i].points);
    }
    ARRAY_RELEASE(&sheet->curves);
    json_decref(sheet->rows);
}

void sheet_add_row(struct sheet *sheet, json_t *row)
{
    MUST(json_array_append_new(sheet->rows, row) == 0);
}

void sheet_add_point(struct sheet *sheet, size_t panel, const char *curve, double x, double y)
{
    size_t i = 0;
    while (i < sheet->curves.count && (sheet->curves.items[i].panel != panel ||
                                       strcmp(sheet->curves.items[i].name, curve) != 0)) {
        i++;
    }
    if (i == sheet->curves.count) {
        struct curve made = {.panel = panel, .name = must_have(strdup(curve))};
        MUST(ARRAY_PUSH(&sheet->curves, made));
    }
    MUST(ARRAY_PUSH(&sheet->curves.items[i].points, (struct plot_point){x, y}));
}

/* Row 0 is the headings. The text is valid until `cell` next changes. */
static const char *cell_at(const struct sheet *sheet, size_t row, const struct heading *heading,
                           struct buffer *cell)
{
    if (row == 0) {
        return heading->title;
    }
    const json_t *value = json_object_get(json_array_get(sheet->rows, row - 1), heading->key);
    if (!json_is_number(value)) {
        return json_is_string(value) ? json_string_value(value) : "-";
    }
    buffer_clear(cell);
    buffer_print(cell, "%.*f", heading->decimals, json_number_value(value));
    return buffer_text(cell);
}

void sheet_write_text(const struct sheet *sheet, struct buffer *out)
{
    struct buffer cell = {0};
    size_t rows = json_array_size(sheet->rows) + 1;
    buffer_print(out, "%s\n", sheet->layout->title);
    for (size_t row = 0; row < rows; row++) {
        for (const struct heading *heading = sheet->layout->headings; heading->key; heading++) {
            size_t width = 0;
            for (size_t other = 0; other < rows; other++) {
                width = MAX(width, strlen(cell_at(sheet, other, heading, &cell)));
            }
            buffer_print(out, "%*s%s", (int)width, cell_at(sheet, row, heading, &cell),
                         heading[1].key != NULL ? "  " : "\n");
        }
    }
    buffer_release(&cell);
}

static size_t colour_of(const struct sheet *sheet, const struct curve *curve)
{
    const struct curve *first = sheet->curves.items;
    while (strcmp(first->name, curve->name) != 0) {
        first++;
    }
    size_t colour = 1;
    for (const struct curve *other = sheet->curves.items; other < first; other++) {
        colour += other->panel == first->panel;
    }
    return colour;
}

void sheet_write_svg(const struct sheet *sheet, struct buffer *out)
{
    const struct layout *layout = sheet->layout;
    struct plot_series *series = must_allocate((sheet->curves.count + 1) * sizeof *series);
    struct plot_series *next = series;
    ARRAY(struct plot_panel) panels = {0};
    for (const struct axes *axes = layout->panels; axes->key != NULL; axes++) {
        struct plot_panel panel = {
            .x_label = axes->x_label, .y_label = axes->y_label, .series = next};
        for (size_t i = 0; i < sheet->curves.count; i++) {
            const struct curve *curve = &sheet->curves.items[i];
            if (curve->panel == panels.count) {
                *next++ = (struct plot_series){.name = curve->name,
                                               .points = curve->points.items,
                                               .point_count = curve->points.count,
                                               .style = axes->style,
                                               .colour = colour_of(sheet, curve)};
                panel.series_count++;
            }
        }
        MUST(ARRAY_PUSH(&panels, panel));
    }
    plot_write(out, layout->title, panels.items, panels.count);
    ARRAY_RELEASE(&panels);
    free(series);
}

json_t *sheet_describe(const struct sheet *sheet)
{
    json_t *curves = json_object();
    for (const struct axes *axes = sheet->layout->panels; axes->key != NULL; axes++) {
        MUST(json_object_set_new(curves, axes->key, json_object()) == 0);
    }
    for (size_t i = 0; i < sheet->curves.count; i++) {
        const struct curve *curve = &sheet->curves.items[i];
        json_t *points = json_array();
        for (size_t k = 0; k < curve->points.count; k++) {
            struct plot_point point = curve->points.items[k];
            MUST(json_array_append_new(points, json_pack("[ff]", point.x, point.y)) == 0);
        }
        json_t *panel = json_object_get(curves, sheet->layout->panels[curve->panel].key);
        MUST(json_object_set_new(panel, curve->name, points) == 0);
    }
    return must_have(json_pack("{ss sO so}", "title", sheet->layout->title, "rows", sheet->rows,
                               "curves", curves));
}
