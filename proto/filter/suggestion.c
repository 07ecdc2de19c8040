#include "proto/filter/suggestion.h"

#include "proto/base/utf8.h"
#include "proto/filter/characters.h"
#include "proto/filter/wording.h"

enum likeness {
    UNLIKE,
    SAME_START,  /* lat, latitude */
    TWO_TYPOS,   /* lattitud, latitude */
    ONE_TYPO,    /* magg, mag */
    SAME_LETTERS /* Mag, mag; wind_speed, windSpeed */
};

/* Whole paths that are alike count a little more than last keys that are as alike. */
enum {
    RANKS_PER_LIKENESS = 2,
    RANK_ONE_TYPO = ONE_TYPO * RANKS_PER_LIKENESS,
    RANK_COMPOUND_LETTERS = (SAME_LETTERS + 1) * RANKS_PER_LIKENESS,
    RANK_COMPOUND_EXACT
};

/* Short names are all a typo or two apart. */
enum {
    ONE_TYPO_LETTERS_MIN = 3,
    TWO_TYPOS_LETTERS_MIN = 6,
    SAME_START_LETTERS_MIN = 3
};

/* They end with a 0. */
struct letters {
    size_t count;
    uint32_t items[SUGGESTION_NAME_BYTES + 1];
};

/* For the basic Latin, Greek and Cyrillic alphabets. */
static uint32_t lower_case(uint32_t letter)
{
    bool is_capital = (letter >= 'A' && letter <= 'Z') || (letter >= 0xc0 && letter <= 0xde) ||
                      (letter >= 0x391 && letter <= 0x3a9) || (letter >= 0x410 && letter <= 0x42f);
    return is_capital ? letter + 0x20 : letter;
}

/* False if there are none, or too many. */
static bool read_letters(struct bytes text, struct letters *letters)
{
    if (text.size > SUGGESTION_NAME_BYTES) {
        return false;
    }
    letters->count = 0;
    uint32_t character;
    for (size_t size; (size = utf8_decode(text, &character)) > 0; text = bytes_after(text, size)) {
        if (character > ' ' && character != '_' && character != '-' && character != '.' &&
            !character_is_space(character)) {
            letters->items[letters->count++] = lower_case(character);
        }
    }
    letters->items[letters->count] = 0;
    return letters->count > 0;
}

/* A typo adds, drops or changes a letter, or swaps two. */
static bool is_within_typos(const uint32_t *left, const uint32_t *right, int typos)
{
    for (; *left == *right; left++, right++) {
        if (*left == 0) {
            return true;
        }
    }
    if (typos-- == 0) {
        return false;
    }
    if (*left == 0 || *right == 0) {
        return is_within_typos(left + (*left != 0), right + (*right != 0), typos);
    }
    return is_within_typos(left + 1, right, typos) || is_within_typos(left, right + 1, typos) ||
           is_within_typos(left + 1, right + 1, typos) ||
           (left[0] == right[1] && left[1] == right[0] &&
            is_within_typos(left + 2, right + 2, typos));
}

static enum likeness likeness_of(struct bytes left_text, struct bytes right_text)
{
    struct letters left;
    struct letters right;
    if (!read_letters(left_text, &left) || !read_letters(right_text, &right)) {
        return UNLIKE;
    }
    size_t shorter = MIN(left.count, right.count);
    size_t longer = MAX(left.count, right.count);
    if (is_within_typos(left.items, right.items, 0)) {
        return SAME_LETTERS;
    }
    if (longer >= ONE_TYPO_LETTERS_MIN && is_within_typos(left.items, right.items, 1)) {
        return ONE_TYPO;
    }
    if (shorter >= TWO_TYPOS_LETTERS_MIN && is_within_typos(left.items, right.items, 2)) {
        return TWO_TYPOS;
    }
    bool has_same_start = shorter >= SAME_START_LETTERS_MIN &&
                          memcmp(left.items, right.items, shorter * sizeof *left.items) == 0;
    return has_same_start ? SAME_START : UNLIKE;
}

bool have_same_letters(struct bytes left, struct bytes right)
{
    return likeness_of(left, right) == SAME_LETTERS;
}

static struct bytes last_key(struct bytes path)
{
    const uint8_t *dot = memrchr(path.data, '.', path.size);
    return dot == NULL ? path : bytes_after(path, (size_t)(dot - path.data) + 1);
}

bool path_is_inside(struct bytes path, struct bytes parent)
{
    return path.size > parent.size && bytes_starts_with(path, parent) &&
           (path.data[parent.size] == '.' || path.data[parent.size] == '[');
}

static unsigned rank_of(const struct suggestion *suggestion, struct bytes path)
{
    if (have_same_letters(suggestion->compound, path)) {
        return bytes_equal(suggestion->compound, path) ? RANK_COMPOUND_EXACT
                                                       : RANK_COMPOUND_LETTERS;
    }
    if (path_is_inside(suggestion->path, path)) {
        return 0;
    }
    enum likeness whole = likeness_of(suggestion->path, path);
    enum likeness last = likeness_of(last_key(suggestion->path), last_key(path));
    /* A long parent in common would make all its members look alike. */
    whole = whole == SAME_LETTERS ? whole : MIN(whole, last);
    return whole == UNLIKE || whole < last ? last * RANKS_PER_LIKENESS
                                           : whole * RANKS_PER_LIKENESS + 1;
}

void suggestion_offer(struct suggestion *suggestion, struct bytes path)
{
    if (path.size == 0 || path.size > sizeof suggestion->best ||
        suggestion->path.size > sizeof suggestion->best) {
        return;
    }
    unsigned rank = rank_of(suggestion, path);
    if (rank > suggestion->rank) {
        suggestion->rank = rank;
        suggestion->best_size = path.size;
        memcpy(suggestion->best, path.data, path.size);
    }
}

static bool is_compound_part(uint8_t byte)
{
    return is_ascii_name_part(byte) || byte >= 0x80 || byte == '-' || byte == '/' || byte == '.';
}

struct bytes compound_around(const struct filter *filter, const struct expression *attribute)
{
    const uint8_t *text = filter->text.data;
    size_t start = attribute->start;
    size_t end = attribute->end;
    while (start > 0 && end - start <= SUGGESTION_NAME_BYTES && is_compound_part(text[start - 1])) {
        start--;
    }
    while (end < filter->text.size && end - start <= SUGGESTION_NAME_BYTES &&
           is_compound_part(text[end])) {
        end++;
    }
    while (text[start] == '-' || text[start] == '/') {
        start++;
    }
    bool is_joined = (start < attribute->start && text[attribute->start - 1] < 0x80) ||
                     (end > attribute->end + 1 && text[attribute->end] < 0x80);
    bool is_word = is_joined && end - start <= SUGGESTION_NAME_BYTES &&
                   memchr(text + start, '"', end - start) == NULL;
    return bytes_of(text + start, is_word ? end - start : 0);
}

void suggestion_write_compound(struct buffer *out, struct bytes compound, struct bytes path)
{
    buffer_print(out, "%s is read as arithmetic; to name the attribute, write ",
                 snippet_of(compound).text);
    wording_path(out, path);
}

static bool looks_like_condition(struct bytes path)
{
    return memchr(path.data, '=', path.size) != NULL || memchr(path.data, '<', path.size) != NULL ||
           memchr(path.data, '>', path.size) != NULL;
}

void suggestion_write(const struct suggestion *suggestion, struct buffer *out)
{
    struct bytes best = bytes_of(suggestion->best, suggestion->best_size);
    struct bytes compound = suggestion->compound;
    if (suggestion->rank >= RANK_COMPOUND_LETTERS) {
        buffer_append_text(out, " (");
        suggestion_write_compound(out, compound, best);
    } else if (suggestion->may_be_text) {
        buffer_append_text(out, " (if it is meant as text, write ");
        wording_text(out, compound.size > 0 ? compound : suggestion->path);
        if (best.size > 0) {
            buffer_append_text(out, "; or did you mean ");
            wording_path(out, best);
            buffer_append_u8(out, '?');
        }
    } else if (looks_like_condition(suggestion->path) && suggestion->rank < RANK_ONE_TYPO) {
        buffer_append_text(out, " (double quotes make a name, so put none around a condition");
    } else if (best.size > 0) {
        buffer_append_text(out, " (did you mean ");
        wording_path(out, best);
        buffer_append_u8(out, '?');
    } else if (compound.size > 0) {
        buffer_print(out, " (if %s is one name, write ", snippet_of(compound).text);
        wording_path(out, compound);
    } else {
        return;
    }
    buffer_append_u8(out, ')');
}
