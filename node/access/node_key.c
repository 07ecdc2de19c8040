#include "node/access/node_key.h"

#include <czmq.h>

enum status node_key_read(const char *path, struct curve_keys *keys, struct error *error)
{
    if (access(path, R_OK) != 0) {
        return FAIL(error, STATUS_INVALID, "--node-key: cannot read '%s': %s", path,
                    strerror(errno));
    }
    zsys_handler_set(NULL);
    zcert_t *pair = zcert_load(path);
    /* A public file loads too, with zeros for its secret. */
    bool is_pair = pair != NULL &&
                   zmq_curve_public(keys->own_public, zcert_secret_txt(pair)) == 0 &&
                   strcmp(keys->own_public, zcert_public_txt(pair)) == 0;
    if (is_pair) {
        memcpy(keys->own_secret, zcert_secret_txt(pair), KEY_TEXT_BYTES);
        memcpy(keys->server, keys->own_public, KEY_TEXT_BYTES);
    }
    zcert_destroy(&pair);
    return is_pair ? STATUS_OK
                   : FAIL(error, STATUS_INVALID,
                          "--node-key: '%s' holds no secret key; give the .key file that "
                          "`seula keygen` writes",
                          path);
}
