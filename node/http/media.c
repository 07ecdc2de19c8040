#include "node/http/media.h"

#include <ctype.h>
#include <fnmatch.h>

#include "node/http/words.h"
#include "proto/formats/text.h"

static struct name lower_name(struct bytes text)
{
    text_take(&text, "\"");
    text_take_last(&text, "\"");
    struct name name = name_of_bytes(text);
    for (char *at = name.text; *at != '\0'; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return name;
}

static struct bytes take_until(const char **text, const char *marks)
{
    struct bytes part = bytes_of(*text, strcspn(*text, marks));
    *text += part.size + ((*text)[part.size] != '\0');
    return text_trim(part);
}

struct media media_parse(const char *content_type)
{
    const char *rest = content_type == NULL ? "" : content_type;
    struct media media = {.type = lower_name(take_until(&rest, ";"))};
    while (*rest != '\0') {
        struct bytes name = take_until(&rest, "=;");
        struct bytes value = rest[-1] == '=' ? take_until(&rest, ";") : bytes_from_text("");
        if (text_equals_any_case(name, "charset")) {
            media.charset = lower_name(value);
        } else if (text_equals_any_case(name, "header")) {
            media.header = lower_name(value);
        }
    }
    return media;
}

bool media_is(const struct media *media, const char *patterns)
{
    for (struct bytes pattern; (pattern = words_take(&patterns)).size > 0;) {
        if (fnmatch(name_of_bytes(pattern).text, media->type.text, 0) == 0) {
            return true;
        }
    }
    return false;
}

bool media_is_utf8(const struct media *media)
{
    return media->charset.text[0] == '\0' ||
           words_have("utf-8 utf8 us-ascii", name_bytes(&media->charset));
}
