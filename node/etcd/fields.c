#include "node/etcd/fields.h"

#include <inttypes.h>
#include <sodium.h>

#include "proto/base/must.h"

json_t *field_of_bytes(struct bytes bytes)
{
    size_t size = sodium_base64_encoded_len(bytes.size, sodium_base64_VARIANT_ORIGINAL);
    char *text = must_allocate(size);
    sodium_bin2base64(text, size, bytes.data, bytes.size, sodium_base64_VARIANT_ORIGINAL);
    json_t *field = must_have(json_string_nocheck(text));
    free(text);
    return field;
}

json_t *field_of_number(uint64_t number)
{
    return must_have(json_sprintf("%" PRIu64, number));
}

const char *field_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? text : "";
}

struct bytes field_bytes(const json_t *object, const char *name, struct buffer *out)
{
    const char *text = field_text(object, name);
    size_t size = strlen(text);
    buffer_clear(out);
    sodium_base642bin(must_have(buffer_reserve(out, size + 1)), size, text, size, NULL, &out->size,
                      NULL, sodium_base64_VARIANT_ORIGINAL);
    return buffer_bytes(out);
}

uint64_t field_number(const json_t *object, const char *name)
{
    return strtoull(field_text(object, name), NULL, 10);
}
