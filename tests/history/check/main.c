/* Judges a history file. */
#include <stdio.h>

#include "tests/history/history.h"
#include "tests/history/text_file.h"

int main(int count, char **words)
{
    if (count != 2) {
        fputs("Usage: history-check FILE\n", stderr);
        return 2;
    }
    struct buffer text = {0};
    struct error error;
    bool is_sound = text_file_read(words[1], &text, &error) == STATUS_OK &&
                    history_check(buffer_bytes(&text), &error) == STATUS_OK;
    if (!is_sound) {
        fprintf(stderr, "%s\n", error.message);
    }
    buffer_release(&text);
    return is_sound ? 0 : 1;
}
