#include "node/http/interruption.h"

#include "proto/base/must.h"

/* Once the body has begun, any "100 Continue" has gone, and the library has nothing to write. */
bool interruption_is_due(const struct call *call)
{
    return call->failure.size > 0 && call->has_body_begun && !call->has_body_ended &&
           !call->is_interrupted;
}

static enum MHD_Result write_header(void *out, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    if (strcmp(name, "Connection") != 0) {
        buffer_print(out, "%s: %s\r\n", name, value);
    }
    return MHD_YES;
}

static ssize_t send_some(const struct caller *caller, struct bytes text)
{
    return caller->tls != NULL ? gnutls_record_send(caller->tls, text.data, text.size)
                               : send(caller->descriptor, text.data, text.size, MSG_NOSIGNAL);
}

void interruption_send(struct call *call)
{
    struct buffer text = {0};
    buffer_print(&text, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                 call->code, MHD_get_reason_phrase_for(call->code), call->failure.size);
    MHD_get_response_headers(call->response, write_header, &text);
    buffer_append_text(&text, "\r\n");
    buffer_append(&text, buffer_bytes(&call->failure));
    MUST(!text.failed && !call->failure.failed);
    struct bytes rest = buffer_bytes(&text);
    for (ssize_t sent;
         rest.size > 0 && (sent = send_some(caller_of(call->connection), rest)) > 0;) {
        rest = bytes_after(rest, (size_t)sent);
    }
    call->is_interrupted = true;
    buffer_release(&text);
}
