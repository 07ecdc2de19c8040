#include "matcher/index/dictionary.h"

#include "proto/base/must.h"

struct word *dictionary_find(const struct dictionary *dictionary, struct bytes text)
{
    uint64_t tag = dictionary_tag(dictionary, text);
    return dictionary_pick(table_get(&dictionary->table, tag), tag, text);
}

/* Gaps are filled only while they are half of all, so a sweep soon finds one. */
static uint32_t free_number(struct dictionary *dictionary)
{
    uint32_t end = (uint32_t)dictionary->words.end;
    if (dictionary->count >= end - end / 2) {
        return end;
    }
    do {
        dictionary->sweep = (dictionary->sweep + 1) % end;
    } while (shelf_get(&dictionary->words, dictionary->sweep) != NULL);
    return dictionary->sweep;
}

struct word *dictionary_hold(struct dictionary *dictionary, struct heap *heap, struct bytes text)
{
    uint64_t tag = dictionary_tag(dictionary, text);
    struct word *first = table_get(&dictionary->table, tag);
    struct word *word = dictionary_pick(first, tag, text);
    if (word == NULL) {
        word = heap_allocate(heap, sizeof *word + text.size);
        word->next = first;
        word->number = free_number(dictionary);
        word->size = (uint32_t)text.size;
        if (text.size > 0) {
            memcpy(word->text, text.data, text.size);
        }
        table_set(&dictionary->table, heap, tag, word);
        shelf_set(&dictionary->words, heap, word->number, word);
        dictionary->count++;
    }
    word->holds++;
    return word;
}

bool dictionary_drop(struct dictionary *dictionary, struct heap *heap, struct word *word)
{
    if (--word->holds > 0) {
        return false;
    }
    uint64_t tag = dictionary_tag(dictionary, bytes_of(word->text, word->size));
    struct word *first = table_get(&dictionary->table, tag);
    struct word **link = &first;
    while (*link != word) {
        MUST(*link != NULL);
        link = &(*link)->next;
    }
    *link = word->next;
    table_set(&dictionary->table, heap, tag, first);
    shelf_set(&dictionary->words, heap, word->number, NULL);
    dictionary->count--;
    heap_free(heap, word);
    return true;
}
