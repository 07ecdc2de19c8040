/* Gives small numbers to strings for as long as something holds them. A zeroed struct is empty,
 * and an empty one has no memory; set `table.seed` before the first use. */
#pragma once

#include "matcher/index/shelf.h"
#include "matcher/index/table.h"
#include "proto/base/hash.h"

struct word {
    struct word *next; /* With the same tag. */
    void *meaning;     /* The owner's. NULL in a new word. */
    uint32_t number;
    uint32_t holds;
    uint32_t size;
    uint8_t text[];
};

struct dictionary {
    struct table table; /* By tag. */
    struct shelf words; /* By number. */
    uint32_t count;
    uint32_t sweep; /* Where the search for a free number goes on. */
};

#define DICTIONARY_HASHED ((uint64_t)1 << 63)

/* A short string is its own tag, so finding it compares no text. */
static inline uint64_t dictionary_tag(const struct dictionary *dictionary, struct bytes text)
{
    size_t size = text.size;
    if (size >= sizeof(uint64_t)) {
        return hash_bytes(text, dictionary->table.seed) | DICTIONARY_HASHED;
    }
    uint64_t tag = (uint64_t)size << 56;
    if (size >= 4) {
        tag |= load_u32(text.data) | (uint64_t)load_u32(text.data + size - 4) << (8 * (size - 4));
    } else if (size > 0) {
        tag |=
            text.data[0] | (unsigned)text.data[size / 2] << 8 | (unsigned)text.data[size - 1] << 16;
    }
    return tag;
}

/* Picks `text` from the words with its tag, of which `word` is the first. NULL if it is not one. */
static inline struct word *dictionary_pick(struct word *word, uint64_t tag, struct bytes text)
{
    while (tag >= DICTIONARY_HASHED && word != NULL &&
           !bytes_equal(bytes_of(word->text, word->size), text)) {
        word = word->next;
    }
    return word;
}

/* NULL if there is none. */
struct word *dictionary_find(const struct dictionary *dictionary, struct bytes text);

/* Finds or adds the word, and takes a hold on it. */
struct word *dictionary_hold(struct dictionary *dictionary, struct heap *heap, struct bytes text);

/* Gives up a hold. True if that was the last, and the word is gone. */
bool dictionary_drop(struct dictionary *dictionary, struct heap *heap, struct word *word);
