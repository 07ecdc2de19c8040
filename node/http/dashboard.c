#include "node/http/dashboard.h"

#include "node/http/answer.h"
#include "node/http/embed.h"

/* clang-format off */
#define FILES(X) \
    X(api, js) \
    X(chart, js) \
    X(cluster, js) \
    X(cube_map, js) \
    X(cubes, js) \
    X(decisions, js) \
    X(dom, js) \
    X(event_list, js) \
    X(fields, js) \
    X(filter, js) \
    X(format, js) \
    X(icon, svg) \
    X(index, html) \
    X(main, js) \
    X(nodes, js) \
    X(pace, js) \
    X(page, css) \
    X(panels, css) \
    X(parts, js) \
    X(paths, js) \
    X(policy, js) \
    X(projection, js) \
    X(scales, js) \
    X(status, js) \
    X(streams, js) \
    X(subscribers, js) \
    X(tap, js) \
    X(timeline, js) \
    X(token, js)
/* clang-format on */

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

/* Nothing from elsewhere, nothing inline, and no string can be made into markup or code. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

#define EMBED_FILE(stem, ending) EMBED(dashboard_##stem, "dashboard/" #stem "." #ending);
FILES(EMBED_FILE)

void dashboard_serve(struct call *call)
{
#define LIST_FILE(stem, ending) {#stem "." #ending, TYPE_##ending, EMBEDDED(dashboard_##stem)},
    const struct {
        const char *name;
        const char *type;
        struct bytes content;
    } files[] = {FILES(LIST_FILE)};

    const char *name = call->subject != NULL ? call->subject : "index.html";
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i].name, name) == 0) {
            call_answer(call, MHD_HTTP_OK, files[i].type, files[i].content);
            call_set_header(call, "Content-Security-Policy", POLICY);
            call_set_header(call, "Referrer-Policy", "same-origin");
            return;
        }
    }
    call_refuse(call, MHD_HTTP_NOT_FOUND, STATUS_NOT_FOUND, "the dashboard has no such file");
}
