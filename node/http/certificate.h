/* The files of --http-cert and --http-key, which are read again once they have changed. A
 * connection keeps the pair that it began with. */
#pragma once

#include <gnutls/gnutls.h>

#include "node/settings.h"
#include "node/stamp.h"
#include "proto/base/buffer.h"

struct certificate {
    struct buffer chain; /* These two are PEM. */
    struct buffer key;
    gnutls_certificate_credentials_t credentials;
    size_t references;
};

/* A zeroed one has none, and is for a server without TLS. */
struct certificate_files {
    struct certificate *latest; /* That was sound. */
    struct stamp chain_stamp;
    struct stamp key_stamp;
};

/* A failure keeps `latest`. */
MUST_USE enum status certificate_read(struct certificate_files *files,
                                      const struct settings *settings, struct error *error);

/* Has a session that is yet to shake hands use the latest, and returns a reference to that. */
struct certificate *certificate_present(struct certificate_files *files,
                                        const struct settings *settings, gnutls_session_t session);

/* Accepts NULL. */
void certificate_drop(struct certificate *certificate);
