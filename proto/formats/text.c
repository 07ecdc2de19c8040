#include "proto/formats/text.h"

uint64_t text_count_line_ends(struct bytes text)
{
    uint64_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        count +=
            text.data[i] == '\r' || (text.data[i] == '\n' && (i == 0 || text.data[i - 1] != '\r'));
    }
    return count;
}

bool text_starts_comment(struct bytes line)
{
    return text_starts_with(line, "#") || text_starts_with(line, "//") ||
           text_starts_with(line, "```");
}

void text_drop_start(struct buffer *text, size_t count)
{
    if (count > 0) {
        text->size -= count;
        memmove(text->data, text->data + count, text->size);
    }
}
