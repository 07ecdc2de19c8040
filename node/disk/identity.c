#include "node/disk/identity.h"

#include "node/disk/sealed.h"

enum {
    AT_CLUSTER = 8,
    CONTENT_BYTES = AT_CLUSTER + 8
};

static const struct sealed_file file = {IDENTITY_FILE_NAME, "SEULACLU", CONTENT_BYTES,
                                        CONTENT_BYTES};

enum status identity_read(const struct folder *folder, struct identity *identity,
                          struct error *error)
{
    *identity = (struct identity){0};
    struct buffer content = {0};
    enum status status = sealed_read(folder, &file, &content, error);
    if (status == STATUS_OK && content.size > 0) {
        *identity = (struct identity){load_u64(content.data), load_u64(content.data + AT_CLUSTER)};
    }
    buffer_release(&content);
    return status;
}

enum status identity_write(struct folder *folder, const struct identity *identity,
                           struct error *error)
{
    uint8_t content[CONTENT_BYTES];
    store_u64(content, identity->disk);
    store_u64(content + AT_CLUSTER, identity->cluster);
    return sealed_write(folder, &file, bytes_of(content, sizeof content), error);
}
