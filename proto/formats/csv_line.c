#include "proto/formats/csv_line.h"

#include "proto/formats/text.h"

bool csv_line_take(struct bytes text, bool at_end, struct line_place *place, struct csv_line *line)
{
    struct bytes rest = bytes_after(text, place->offset);
    size_t start = place->after_cr && rest.size > 0 && rest.data[0] == '\n';
    size_t end = MAX(start, place->searched);
    while (end < rest.size && !text_is_line_end(rest.data[end])) {
        end += MAX(strcspn((const char *)rest.data + end, "\r\n"), 1); /* A NUL stops it too. */
    }
    bool has_end = end < rest.size;
    *line = (struct csv_line){place->number, bytes_after(bytes_of(rest.data, end), start),
                              bytes_of(rest.data, end + has_end)};
    if (!has_end && (!at_end || end == start)) {
        place->searched = end;
        return false;
    }
    *place = (struct line_place){.offset = place->offset + line->raw.size,
                                 .number = place->number + 1,
                                 .after_cr = has_end && rest.data[end] == '\r'};
    return true;
}

bool csv_line_is_comment(struct bytes line, const char *delimiters)
{
    if (!text_starts_comment(line)) {
        return false;
    }
    struct bytes rest = csv_line_uncomment(line);
    if (rest.size == 0 || rest.data[0] == ' ' || line.data[0] == '`') {
        return true;
    }
    for (const char *delimiter = delimiters; delimiter != NULL; delimiter++) {
        if (*delimiter == '\0' || text_has(rest, *delimiter)) {
            return *delimiter == '\0';
        }
    }
    return false;
}

struct bytes csv_line_uncomment(struct bytes line)
{
    while (text_take(&line, "#") || text_take(&line, "//")) {
    }
    return line;
}

char csv_line_named_delimiter(struct bytes line)
{
    static const char key[] = "sep=";
    const size_t key_size = strlen(key);
    if (text_take(&line, "\"")) {
        text_take_last(&line, "\"");
    }
    if (line.size <= key_size || !text_equals_any_case(bytes_of(line.data, key_size), key)) {
        return 0;
    }
    uint8_t delimiter = line.data[key_size];
    for (size_t i = key_size; i < line.size; i++) { /* A spreadsheet may have padded it. */
        if (line.data[i] != delimiter && line.data[i] != ' ') {
            return 0;
        }
    }
    return (char)(delimiter < 0x80 && delimiter != '"' ? delimiter : 0);
}

bool csv_line_has_only(struct bytes line, const char *characters)
{
    while (line.size > 0 && text_has(bytes_from_text(characters), (char)line.data[0])) {
        line = bytes_after(line, 1);
    }
    return line.size == 0;
}

bool csv_line_is_rule(struct bytes line, char delimiter)
{
    const char characters[] = {'-', '+', ':', ' ', delimiter, '\0'};
    return csv_line_has_only(line, characters) && memmem(line.data, line.size, "---", 3) != NULL;
}

bool csv_line_starts_json(struct bytes line)
{
    bool is_list = text_take(&line, "[");
    if (text_take(&line, "{")) {
        return line.size == 0 || line.data[0] == '"';
    }
    return is_list && line.size == 0;
}
