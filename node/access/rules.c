#include "node/access/rules.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <zmq.h>

#include "proto/base/array.h"
#include "proto/base/must.h"
#include "proto/base/stream_name.h"
#include "proto/base/utf8.h"
#include "proto/formats/text.h"

#define LINE_FORM "write KEY RIGHT,... STREAM..."

struct grant {
    enum right right;
    struct name pattern;
};

struct holder {
    char key[sizeof(struct token_hash)]; /* First, so that a key can be looked up as a holder. */
    ARRAY(struct grant) grants;          /* None is there twice. */
};

static int compare_keys(const void *left, const void *right)
{
    return strcmp(left, right);
}

const struct holder *rules_find(const struct rules *rules, const char *key)
{
    struct holder **found = tfind(key, &rules->tree, compare_keys);
    return found == NULL ? NULL : *found;
}

static void free_holder(void *self)
{
    struct holder *holder = self;
    ARRAY_RELEASE(&holder->grants);
    free(holder);
}

void rules_release(struct rules *rules)
{
    tdestroy(rules->tree, free_holder);
    *rules = (struct rules){0};
}

static void copy_holder(const void *node, VISIT visit, void *copy)
{
    if (visit != postorder && visit != leaf) {
        return;
    }
    const struct holder *holder = *(struct holder *const *)node;
    struct holder *twin = must_allocate(sizeof *twin);
    memcpy(twin->key, holder->key, sizeof twin->key);
    for (size_t i = 0; i < holder->grants.count; i++) {
        MUST(ARRAY_PUSH(&twin->grants, holder->grants.items[i]));
    }
    MUST(tsearch(twin, &((struct rules *)copy)->tree, compare_keys) != NULL);
}

struct rules rules_copy(const struct rules *rules)
{
    struct rules copy = {0};
    if (rules != NULL) {
        copy.key_count = rules->key_count;
        twalk_r(rules->tree, copy_holder, &copy);
    }
    return copy;
}

bool holder_may(const struct holder *holder, enum right right, struct bytes stream)
{
    struct name name = name_of_bytes(stream);
    for (size_t i = 0; i < holder->grants.count; i++) {
        const struct grant *grant = &holder->grants.items[i];
        if (grant->right == right && fnmatch(grant->pattern.text, name.text, 0) == 0) {
            return true;
        }
    }
    return false;
}

static bool has_grant(const struct holder *holder, const struct grant *wanted)
{
    for (size_t i = 0; i < holder->grants.count; i++) {
        const struct grant *grant = &holder->grants.items[i];
        if (grant->right == wanted->right &&
            strcmp(grant->pattern.text, wanted->pattern.text) == 0) {
            return true;
        }
    }
    return false;
}

bool holder_equals(const struct holder *left, const struct holder *right)
{
    bool is_equal = left->grants.count == right->grants.count;
    for (size_t i = 0; is_equal && i < left->grants.count; i++) {
        is_equal = has_grant(right, &left->grants.items[i]);
    }
    return is_equal;
}

/* Empty at the end of the line, or at its comment. */
static struct bytes take_word(struct bytes *line)
{
    *line = text_trim(*line);
    struct bytes word = bytes_of(line->data, 0);
    while (line->size > 0 && word.data[0] != '#' && line->data[0] != ' ' && line->data[0] != '\t' &&
           !text_starts_with(*line, TEXT_NO_BREAK_SPACE)) {
        if (text_take(line, ",")) {
            break;
        }
        word.size++;
        *line = bytes_after(*line, 1);
    }
    return word;
}

static bool take_comma(struct bytes word, struct bytes *line)
{
    *line = text_trim(*line);
    return (line->data > word.data + word.size && word.data[word.size] == ',') ||
           text_take(line, ",");
}

static struct bytes unquote(struct bytes word)
{
    bool is_quoted = word.size >= 2 && (word.data[0] == '"' || word.data[0] == '\'') &&
                     word.data[word.size - 1] == word.data[0];
    return is_quoted ? bytes_of(word.data + 1, word.size - 2) : word;
}

/* As a bit, or 0. */
static unsigned find_right(struct bytes word)
{
    static const char *const names[] = {
        [RIGHT_PUBLISH] = "publish", [RIGHT_SUBSCRIBE] = "subscribe", [RIGHT_ADMIN] = "admin"};
    for (unsigned right = 0; right < COUNT_OF(names); right++) {
        if (text_equals_any_case(word, names[right])) {
            return 1U << right;
        }
    }
    return 0;
}

/* It is put in lower case. */
static bool read_token_hash(struct bytes word, struct name *hash)
{
    for (size_t i = 0; i < MIN(word.size, sizeof hash->text - 1); i++) {
        hash->text[i] = (char)tolower(word.data[i]);
    }
    struct bytes digits = name_bytes(hash);
    return word.size == sizeof(struct token_hash) - 1 && text_take(&digits, TOKEN_HASH_PREFIX) &&
           strspn((const char *)digits.data, "0123456789abcdef") == digits.size;
}

/* NULL if it is neither a key nor a token's hash. */
static struct holder *meet_holder(struct rules *rules, struct bytes word)
{
    struct name key = name_of_bytes(word);
    uint8_t decoded[KEY_CHARACTERS];
    if (word.size == KEY_CHARACTERS ? zmq_z85_decode(decoded, key.text) == NULL
                                    : !read_token_hash(word, &key)) {
        return NULL;
    }
    struct holder *holder = (struct holder *)rules_find(rules, key.text);
    if (holder == NULL) {
        holder = must_allocate(sizeof *holder);
        memcpy(holder->key, key.text, word.size);
        MUST(tsearch(holder, &rules->tree, compare_keys) != NULL);
        rules->key_count++;
    }
    return holder;
}

static enum status add_pattern(struct holder *holder, unsigned rights, struct bytes word,
                               struct error *error)
{
    if (find_right(word) != 0) {
        return FAIL(error, STATUS_INVALID,
                    "put a comma between rights, or quotes around a stream called %.*s",
                    BYTES_PRINT(word));
    }
    struct bytes pattern = unquote(word);
    struct name example = name_of_bytes(pattern);
    for (char *star; (star = strchr(example.text, '*')) != NULL;) {
        *star = 'x';
    }
    if (pattern.size > STREAM_NAME_BYTES_MAX ||
        stream_name_check(name_bytes(&example), NULL) != STATUS_OK) {
        return FAIL(error, STATUS_INVALID,
                    "'%.*s' is not a stream's name, or one with * such as orders.*",
                    BYTES_PRINT(word));
    }
    for (enum right right = RIGHT_PUBLISH; right <= RIGHT_ADMIN; right++) {
        struct grant grant = {right, name_of_bytes(pattern)};
        MUST((rights & 1U << right) == 0 || has_grant(holder, &grant) ||
             ARRAY_PUSH(&holder->grants, grant));
    }
    return STATUS_OK;
}

static enum status parse_line(struct bytes line, struct rules *rules, struct error *error)
{
    text_take(&line, TEXT_BOM);
    line = text_trim(line);
    if (line.size == 0 || line.data[0] == '#') {
        return STATUS_OK;
    }
    if (!utf8_is_valid(line) || text_has(line, '\0')) {
        return FAIL(error, STATUS_INVALID, "this is not UTF-8 text; save the file as UTF-8");
    }
    struct bytes word = unquote(take_word(&line));
    struct holder *holder = meet_holder(rules, word);
    if (text_starts_with(word, TOKEN_PREFIX) && holder == NULL) {
        return FAIL(
            error, STATUS_INVALID,
            "this is a token, which is secret; list the hash that `seula token` showed, or that "
            "`tr -d '\\n' <NAME.token | sha256sum` gives, after " TOKEN_HASH_PREFIX);
    }
    if (holder == NULL) {
        return FAIL(error, STATUS_INVALID,
                    "'%.*s' is not a public key, the %d characters in a .pub file, nor the hash "
                    "that `seula token` gives; " LINE_FORM,
                    BYTES_PRINT(word), KEY_CHARACTERS);
    }
    unsigned rights = 0;
    do {
        word = take_word(&line);
        if (find_right(word) == 0) {
            return FAIL(error, STATUS_INVALID,
                        "'%.*s' is not a right; use publish, subscribe or admin, and " LINE_FORM,
                        BYTES_PRINT(word));
        }
        rights |= find_right(word);
    } while (take_comma(word, &line));
    if (line.size == 0 || line.data[0] == '#') {
        return FAIL(error, STATUS_INVALID, "name the streams after the rights, or * for all");
    }
    enum status status = STATUS_OK;
    while (status == STATUS_OK && line.size > 0 && line.data[0] != '#') {
        word = take_word(&line);
        take_comma(word, &line);
        status = add_pattern(holder, rights, word, error);
    }
    return status;
}

enum status rules_parse(struct bytes text, struct rules *rules, struct error *error)
{
    *rules = (struct rules){0};
    for (size_t line = 1; text.size > 0; line++) {
        if (parse_line(text_take_line(&text), rules, error) != STATUS_OK) {
            error_prefix(error, "%zu: ", line);
            rules_release(rules);
            return STATUS_INVALID;
        }
    }
    return STATUS_OK;
}

enum status rules_read(const char *path, struct rules *rules, struct error *error)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    /* Up to a NUL, which is then refused, even in a comment. */
    ssize_t size = file == NULL ? -1 : getdelim(&text, &(size_t){0}, '\0', file);
    enum status status;
    if (file == NULL || ferror(file)) {
        status = FAIL(error, STATUS_INVALID, "cannot read the access file '%s': %s", path,
                      strerror(errno));
    } else if (size > 0 && text[size - 1] == '\0') {
        status = FAIL(error, STATUS_INVALID, "%s is not UTF-8 text; save it as UTF-8", path);
    } else if ((status = rules_parse(bytes_of(text, (size_t)MAX(size, 0)), rules, error)) !=
               STATUS_OK) {
        error_prefix(error, "%s:", path);
    }
    free(text);
    if (file != NULL) {
        fclose(file);
    }
    return status;
}
