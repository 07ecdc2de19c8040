#include "broker/log/segment.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/hash.h"

static const uint8_t magic[8] = "SEULALOG";

enum {
    CHECKSUM_OFFSET = 32
};

void segment_header_encode(const struct segment_header *header, uint8_t *to)
{
    memcpy(to, magic, sizeof magic);
    store_u32(to + 8, SEGMENT_VERSION);
    store_u32(to + 12, 0);
    store_u64(to + 16, header->incarnation);
    store_u64(to + 24, header->first);
    store_u64(to + CHECKSUM_OFFSET, hash_bytes(bytes_of(to, CHECKSUM_OFFSET), 0));
}

enum status segment_header_decode(struct bytes file, struct segment_header *header,
                                  struct error *error)
{
    if (file.size < SEGMENT_HEADER_BYTES ||
        !bytes_starts_with(file, bytes_of(magic, sizeof magic))) {
        return FAIL(error, STATUS_DAMAGED, "it does not begin with a segment's header");
    }
    /* Every version keeps the checksum here, so damage is never mistaken for a later format. */
    if (load_u64(file.data + CHECKSUM_OFFSET) !=
        hash_bytes(bytes_of(file.data, CHECKSUM_OFFSET), 0)) {
        return FAIL(error, STATUS_DAMAGED, "its header's checksum is wrong");
    }
    if (load_u32(file.data + 8) != SEGMENT_VERSION) {
        return FAIL(error, STATUS_PROTOCOL,
                    "it has format version %" PRIu32 ", and this seulad reads version %d",
                    load_u32(file.data + 8), SEGMENT_VERSION);
    }
    *header = (struct segment_header){load_u64(file.data + 16), load_u64(file.data + 24)};
    return STATUS_OK;
}

struct file_name segment_name(uint64_t first)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%020" PRIu64 ".log", first);
    return name;
}

bool segment_name_parse(const char *name, uint64_t *first)
{
    *first = strtoull(name, NULL, 10);
    return strcmp(name, segment_name(*first).text) == 0;
}
