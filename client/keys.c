#include "client/keys.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

enum {
    KEY_CHARACTERS = KEY_TEXT_BYTES - 1,
    KEY_FILE_BYTES_MAX = 8192
};

/* Takes the key that `text` begins with, if one of `ends` or nothing follows it. */
static bool take_key(const char *text, const char *ends, char key[KEY_TEXT_BYTES])
{
    uint8_t decoded[32];
    snprintf(key, KEY_TEXT_BYTES, "%.*s", KEY_CHARACTERS, text);
    return strcspn(text, ends) == KEY_CHARACTERS && zmq_z85_decode(decoded, key) != NULL;
}

/* Looks for a line such as `    public-key = "..."`. */
static bool find_key(const char *text, const char *field, char key[KEY_TEXT_BYTES])
{
    for (const char *line = text; *line != '\0'; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\r\n");
        if (strncmp(line, field, strlen(field)) == 0) {
            const char *value = line + strlen(field);
            value += strspn(value, " \t=");
            return (*value == '"' || *value == '\'') && take_key(value + 1, "\"'", key);
        }
    }
    return false;
}

static enum status read_file(const char *path, char text[KEY_FILE_BYTES_MAX], struct error *error)
{
    FILE *file = fopen(path, "re");
    text[file == NULL ? 0 : fread(text, 1, KEY_FILE_BYTES_MAX - 1, file)] = '\0';
    char cause[128];
    enum status status = file != NULL && !ferror(file)
                             ? STATUS_OK
                             : FAIL(error, STATUS_INVALID, "cannot read '%s': %s", path,
                                    strerror_r(errno, cause, sizeof cause));
    if (file != NULL) {
        fclose(file);
    }
    return status;
}

enum status keys_read_own(struct curve_keys *keys, const char *path, struct error *error)
{
    char text[KEY_FILE_BYTES_MAX];
    enum status status = read_file(path, text, error);
    if (status == STATUS_OK && !(find_key(text, "secret-key", keys->own_secret) &&
                                 zmq_curve_public(keys->own_public, keys->own_secret) == 0)) {
        status = FAIL(error, STATUS_INVALID,
                      "'%s' holds %s key; give the .key file that `seula keygen` writes", path,
                      find_key(text, "public-key", keys->own_public) ? "only a public" : "no");
    }
    explicit_bzero(text, sizeof text);
    return status;
}

enum status keys_read_server(struct curve_keys *keys, const char *given, struct error *error)
{
    /* A path of 40 characters can pass for a key. */
    if (take_key(given, "", keys->server) && access(given, F_OK) != 0 &&
        strcmp(given + KEY_CHARACTERS - strlen(".pub"), ".pub") != 0) {
        return STATUS_OK;
    }
    char text[KEY_FILE_BYTES_MAX];
    enum status status = read_file(given, text, error);
    if (status == STATUS_OK && !find_key(text, "public-key", keys->server) &&
        !take_key(text, " \r\n", keys->server)) {
        status = FAIL(error, STATUS_INVALID,
                      "'%s' holds no key; give the nodes' .pub file, or its 40 characters", given);
    }
    return status;
}

enum status keys_check(const struct curve_keys *keys, struct error *error)
{
    if (keys->server[0] == '\0' && keys->own_secret[0] != '\0') {
        return FAIL(error, STATUS_INVALID, "client-key needs server-key, the nodes' public key");
    }
    if (keys->server[0] != '\0' && keys->own_secret[0] == '\0') {
        return FAIL(error, STATUS_INVALID, "server-key needs client-key; `seula keygen` makes one");
    }
    return STATUS_OK;
}
