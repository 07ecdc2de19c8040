#include "node/http/admin.h"
#include "node/http/answer.h"
#include "node/http/embed.h"

EMBED(openapi, "openapi.json");

void admin_describe(struct call *call)
{
    call_answer(call, MHD_HTTP_OK, TYPE_JSON, EMBEDDED(openapi));
}
