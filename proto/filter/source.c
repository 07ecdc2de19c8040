#include "proto/filter/source.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/base/utf8.h"

/* How much of a long line is shown around the place. */
enum {
    CHARACTERS_BEFORE = 44,
    CHARACTERS_SHOWN = 72,
    CHARACTER_BYTES_MAX = 4
};

struct line {
    size_t number;
    struct bytes before; /* The place is between these two. */
    struct bytes after;
    size_t column;
};

struct window {
    char text[CHARACTERS_SHOWN * CHARACTER_BYTES_MAX + 2 * sizeof "..."];
    size_t size;
    size_t characters;
    unsigned width;
};

static struct line line_around(struct bytes text, size_t place)
{
    struct line line = {.number = 1, .column = 1};
    size_t start = 0;
    for (size_t i = 0; i < place; i++) {
        line.column += !utf8_is_continuation(text.data[i]);
        if (text.data[i] == '\n') {
            line.number++;
            line.column = 1;
            start = i + 1;
        }
    }
    size_t end = place;
    while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r') {
        end++;
    }
    line.before = bytes_of(text.data + start, place - start);
    line.after = bytes_of(text.data + place, end - place);
    return line;
}

static void window_add_ellipsis(struct window *window)
{
    memcpy(window->text + window->size, "...", sizeof "...");
    window->size += strlen("...");
    window->width += strlen("...");
}

static void window_add(struct window *window, struct bytes text)
{
    for (; text.size > 0 && window->characters < CHARACTERS_SHOWN; window->characters++) {
        struct bytes shown = character_take_shown(&text);
        uint32_t character = 0;
        utf8_decode(shown, &character);
        memcpy(window->text + window->size, shown.data, shown.size);
        window->size += shown.size;
        window->width += character_width(character);
    }
    if (text.size > 0) {
        window_add_ellipsis(window);
    }
}

/* Returns the columns before the place. */
static unsigned window_fill(struct window *window, struct line line)
{
    size_t before = line.column - 1;
    if (before > CHARACTERS_BEFORE && before + line.after.size > CHARACTERS_SHOWN) {
        for (; before > CHARACTERS_BEFORE; before--) {
            character_take_shown(&line.before);
        }
        window_add_ellipsis(window);
    }
    window_add(window, line.before);
    unsigned indent = window->width;
    window_add(window, line.after);
    return indent;
}

void source_refuse(struct source *source, uint32_t place, const char *format, ...)
{
    if (source->status != STATUS_OK) {
        return;
    }
    char fault[ERROR_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    char *hint = fault;
    strsep(&hint, "\n");

    struct line line = line_around(source->text, place);
    char line_label[32] = "";
    if (memchr(source->text.data, '\n', source->text.size) != NULL) {
        snprintf(line_label, sizeof line_label, "line %zu, ", line.number);
    }
    struct window window = {0};
    unsigned indent = window_fill(&window, line);
    source->status =
        FAIL(source->error, STATUS_INVALID, "%s, at %scolumn %zu\n  %s\n  %*s^\nhint: %s", fault,
             line_label, line.column, window.text, (int)indent, "", hint);
}
