#include "node/http/certificate.h"

#include "node/pem.h"
#include "node/say.h"
#include "proto/base/must.h"

void certificate_drop(struct certificate *certificate)
{
    if (certificate != NULL && --certificate->references == 0) {
        gnutls_certificate_free_credentials(certificate->credentials);
        buffer_release(&certificate->chain);
        buffer_release(&certificate->key);
        free(certificate);
    }
}

static enum status load(struct certificate *certificate, const struct settings *settings,
                        struct error *error)
{
    struct buffer *chain = &certificate->chain;
    struct buffer *key = &certificate->key;
    if (pem_read("--http-cert", settings->http_cert, chain, error) != STATUS_OK ||
        pem_read("--http-key", settings->http_key, key, error) != STATUS_OK) {
        return STATUS_INVALID;
    }
    int code = gnutls_certificate_set_x509_key_mem(
        certificate->credentials, &(gnutls_datum_t){chain->data, (unsigned)chain->size},
        &(gnutls_datum_t){key->data, (unsigned)key->size}, GNUTLS_X509_FMT_PEM);
    return code >= 0 ? STATUS_OK
                     : FAIL(error, STATUS_INVALID,
                            "--http-cert and --http-key: '%s' and '%s' are not a certificate and "
                            "its private key, with no passphrase",
                            settings->http_cert, settings->http_key);
}

enum status certificate_read(struct certificate_files *files, const struct settings *settings,
                             struct error *error)
{
    files->chain_stamp = stamp_of(settings->http_cert);
    files->key_stamp = stamp_of(settings->http_key);
    struct certificate *made = must_allocate(sizeof *made);
    made->references = 1;
    MUST(gnutls_certificate_allocate_credentials(&made->credentials) == 0);
    if (load(made, settings, error) != STATUS_OK) {
        certificate_drop(made);
        return STATUS_INVALID;
    }
    certificate_drop(files->latest);
    files->latest = made;
    return STATUS_OK;
}

/* Two looks at the files cost little beside a handshake, and need no timer or signal. */
struct certificate *certificate_present(struct certificate_files *files,
                                        const struct settings *settings, gnutls_session_t session)
{
    struct error error;
    if (!stamp_equals(files->chain_stamp, stamp_of(settings->http_cert)) ||
        !stamp_equals(files->key_stamp, stamp_of(settings->http_key))) {
        if (certificate_read(files, settings, &error) == STATUS_OK) {
            say("read %s again", settings->http_cert);
        } else {
            say_warning("keeping the old certificate: %s", error.message);
        }
    }
    MUST(gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, files->latest->credentials) == 0);
    files->latest->references++;
    return files->latest;
}
