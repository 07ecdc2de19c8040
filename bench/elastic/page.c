#include "bench/elastic/page.h"

#include "bench/common/plot.h"
#include "bench/elastic/charts.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n"
    "<style>\n"
    "body { font: 15px/1.45 sans-serif; color: #222; background: white; max-width: 1150px;\n"
    "       margin: 2em auto; padding: 0 1em; }\n"
    "h1, h3, p, dd, tbody th { overflow-wrap: anywhere; }\n"
    "h1 { font-size: 1.6em; } h2 { margin-top: 1.6em; } h3 { margin: 1.4em 0 0; }\n"
    "h3 + p { margin: 0; color: #555; } a { color: #0060a0; }\n"
    "section { break-inside: avoid; } svg { display: block; max-width: 100%; height: auto; }\n"
    ".wide { overflow-x: auto; }\n"
    "table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: 4px 7px; text-align: right; border-bottom: 1px solid #ddd; }\n"
    "th:first-child { text-align: left; min-width: 12em; } tbody th { font-weight: normal; }\n"
    ".frontier { background: #e8f3fa; }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 1.5em; }\n"
    "dt { color: #555; } dd { margin: 0; }\n"
    "</style>\n";

static void write_element(struct buffer *out, const char *tag, const char *text)
{
    buffer_print(out, "<%s>", tag);
    plot_escape(out, text);
    buffer_print(out, "</%s>\n", tag);
}

static void write_label(struct buffer *out, const struct outcome *outcomes, size_t place)
{
    buffer_print(out, "%zu. ", place + 1);
    plot_escape(out, outcomes[place].contender->label);
}

static void write_opening(struct buffer *out, const struct outcome *outcome)
{
    for (size_t i = 0; i < 2; i++) {
        const char *tag = i == 0 ? "title" : "h1";
        buffer_print(out, "<%s>Scaling policies on ", tag);
        plot_escape(out, outcome->options->trace.name);
        buffer_print(out, "</%s>\n", tag);
    }
    size_t seconds = outcome->seconds;
    buffer_print(out, "<p>%.0f events in ", outcome->total.arrived);
    if (seconds >= 86400) {
        buffer_print(out, "%zu d ", seconds / 86400);
    }
    buffer_print(out,
                 "%zu:%02zu:%02zu, on %s nodes that each serve %.10g a second. Quality of service "
                 "is the share of %.10g s intervals whose mean wait was at most %.10g s.</p>\n",
                 seconds / 3600 % 24, seconds / 60 % 60, seconds % 60,
                 outcome->options->is_live ? "real" : "simulated", outcome->options->node_rate,
                 outcome->options->interval_s, outcome->options->promise_s);
}

static void write_table(struct buffer *out, const struct outcome *outcomes, size_t count)
{
    buffer_append_text(out, "<div class=\"wide\"><table>\n<thead><tr><th>policy</th>\n");
    for (size_t k = 0; k < FIGURE_COUNT; k++) {
        write_element(out, "th", outcome_figures(outcomes).items[k].heading);
    }
    buffer_append_text(out, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < count; i++) {
        bool is_best = outcome_is_on_frontier(&outcomes[i], outcomes, count);
        buffer_print(out, "<tr%s><th><a href=\"#policy-%zu\">",
                     is_best ? " class=\"frontier\"" : "", i + 1);
        write_label(out, outcomes, i);
        buffer_append_text(out, is_best ? "</a> &#9733;</th>" : "</a></th>");
        struct figures figures = outcome_figures(&outcomes[i]);
        for (const struct figure *at = figures.items; at < figures.items + FIGURE_COUNT; at++) {
            buffer_print(out, "<td>%.*f</td>", at->decimals, at->value);
        }
        buffer_append_text(out, "</tr>\n");
    }
    buffer_append_text(out, "</tbody></table></div>\n");
}

static void write_histories(struct buffer *out, const struct outcome *outcomes, size_t count)
{
    buffer_append_text(out, "<h2>Over time</h2>\n<p>Capacity is what the serving nodes can take.");
    if (outcomes->outline_s > 1) {
        buffer_print(out, " Each step covers %zu s, and has its highest load and capacity.",
                     outcomes->outline_s);
    }
    buffer_append_text(out, " Each chart has its own scale.</p>\n");
    for (size_t i = 0; i < count; i++) {
        buffer_print(out, "<section id=\"policy-%zu\"><h3>", i + 1);
        write_label(out, outcomes, i);
        buffer_append_text(out, "</h3>\n");
        write_element(out, "p", outcomes[i].contender->tuning.policy->help);
        charts_history(out, &outcomes[i], i);
        buffer_append_text(out, "</section>\n");
    }
}

static void write_settings(struct buffer *out, const struct parameter *table, const void *values)
{
    for (const struct parameter *row = table; row->name != NULL; row++) {
        struct buffer value = {0};
        parameter_write(row, values, &value);
        if (value.size > 0 && strcmp(row->name, "policy") != 0) {
            write_element(out, "dt", row->name);
            write_element(out, "dd", buffer_text(&value));
        }
        buffer_release(&value);
    }
}

static void write_notes(struct buffer *out, const struct outcome *outcome)
{
    buffer_append_text(out, "<h2>The columns</h2>\n<dl>\n");
    struct figures figures = outcome_figures(outcome);
    for (const struct figure *at = figures.items; at < figures.items + FIGURE_COUNT; at++) {
        write_element(out, "dt", at->heading);
        write_element(out, "dd", at->meaning);
    }
    buffer_append_text(out, "</dl>\n<h2>Settings</h2>\n"
                            "<p>Those after a policy's name overrule these.</p>\n<dl>\n");
    write_settings(out, options_parameters, outcome->options);
    write_settings(out, tuning_parameters, &outcome->options->common);
    buffer_append_text(out, "</dl>\n");
}

void page_write(struct buffer *out, const struct outcome *outcomes, size_t count)
{
    buffer_append_text(out, head);
    write_opening(out, outcomes);
    buffer_append_text(out, "<h2>Cost against quality of service</h2>\n"
                            "<p>Up and to the left is better. A policy is on the frontier "
                            "(&#9733;) if no other is as good in both and better in one.</p>\n");
    charts_frontier(out, outcomes, count);
    write_table(out, outcomes, count);
    write_histories(out, outcomes, count);
    write_notes(out, outcomes);
    buffer_append_text(out, "</html>\n");
}
