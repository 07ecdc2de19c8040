/* ActiveMQ Classic, with selectors on a topic. Few events match, so STOMP serves the subscribers.
 */
#include <stdio.h>

#include "bench/peers/contender.h"
#include "bench/peers/openwire.h"

#define HOME "/usr/share/activemq"
#define JAR HOME "/bin/activemq.jar"
#define CONFIG "activemq.xml"
#define LOG_CONFIG "log4j.properties"

static const char log_config[] = "log4j.rootLogger=INFO,out\n"
                                 "log4j.appender.out=org.apache.log4j.ConsoleAppender\n"
                                 "log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n";

/* Debian's launcher insists on its own folders, so this runs the jar. */
static const char *const command[] = {"java",
                                      "-Xms2g",
                                      "-Xmx2g",
                                      "-XX:+UseParallelGC",
                                      "-XX:-UsePerfData",
                                      "-Djava.net.preferIPv4Stack=true",
                                      "-Djava.io.tmpdir=.",
                                      ("-Dlog4j.configuration=file:" LOG_CONFIG),
                                      ("-Dactivemq.home=" HOME),
                                      "-Dactivemq.base=.",
                                      "-Dactivemq.conf=.",
                                      "-Dactivemq.data=.",
                                      "-jar",
                                      (JAR),
                                      "start",
                                      ("xbean:file:" CONFIG),
                                      NULL};

static enum status start(struct site *site, struct error *error)
{
    struct buffer text = {0};
    scratch_find_ports(site->ports, 2);
    buffer_print(
        &text,
        "<beans xmlns='http://www.springframework.org/schema/beans'"
        " xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:schemaLocation='"
        "http://www.springframework.org/schema/beans"
        " http://www.springframework.org/schema/beans/spring-beans-2.0.xsd"
        " http://activemq.apache.org/schema/core"
        " http://activemq.apache.org/schema/core/activemq-core.xsd'>"
        "<broker xmlns='http://activemq.apache.org/schema/core' persistent='false' useJmx='false'"
        " advisorySupport='false' enableStatistics='false'>"
        "<destinationPolicy><policyMap><policyEntries>"
        "<policyEntry topic='&gt;' enableAudit='false' optimizedDispatch='true'>"
        "<pendingSubscriberPolicy><vmCursor/></pendingSubscriberPolicy>"
        "</policyEntry></policyEntries></policyMap></destinationPolicy>"
        "<transportConnectors><transportConnector uri='tcp://127.0.0.1:%u'/>"
        "<transportConnector uri='stomp://127.0.0.1:%u?transport.tcpNoDelay=true'/>"
        "</transportConnectors></broker></beans>",
        site->ports[0], site->ports[1]);
    struct file files[] = {{CONFIG, buffer_text(&text)}, {LOG_CONFIG, log_config}, {0}};
    enum status status = site_add(site, files, command, ") started", error);
    buffer_release(&text);
    return status;
}

/* An event comes once for each selector that it matches, with nothing between the copies. */
static void deliver_once(struct client *client, struct bytes body)
{
    if (!bytes_equal(body, buffer_bytes(&client->answer))) {
        client_answer(client, body);
        client_deliver(client, body);
    }
}

static enum status read_frame(struct client *client, struct cursor *input, struct error *error)
{
    struct bytes verb = cursor_until(input, '\n');
    if (verb.size == 0) {
        return STATUS_OK; /* A line may come between frames. */
    }
    struct bytes length = {0};
    struct bytes cause = {0};
    for (struct bytes header; (header = cursor_until(input, '\n')).size > 0;) {
        length = bytes_starts_with(header, bytes_from_text("content-length:")) ? header : length;
        cause = bytes_starts_with(header, bytes_from_text("message:")) ? header : cause;
    }
    struct bytes body = cursor_take(input, last_number(length));
    cursor_until(input, '\0');
    if (input->failed) {
        return STATUS_OK;
    }
    if (bytes_equal(verb, bytes_from_text("MESSAGE"))) {
        deliver_once(client, body);
    } else if (bytes_equal(verb, bytes_from_text("ERROR"))) {
        return FAIL(error, STATUS_PROTOCOL, "the server sent the error %.*s", BYTES_PRINT(cause));
    } else {
        client_answer(client, verb);
    }
    return STATUS_OK;
}

/* One selector is the OR of up to `group` filters. */
static enum status subscribe(struct client *client, const struct subscription *subscription,
                             size_t group, struct error *error)
{
    struct buffer *out = &client->out;
    buffer_print(out, "CONNECT\naccept-version:1.2\nhost:localhost\n\n%c", '\0');
    enum status status = client_connect(client, client->channel->site->ports[1], read_frame, error);
    status = status == STATUS_OK ? client_ask(client, CLIENT_PATIENCE_MS, error) : status;
    for (size_t first = 0, end; first < subscription->filter_count; first = end) {
        end = MIN(first + group, subscription->filter_count);
        buffer_print(out, "SUBSCRIBE\nid:%zu\ndestination:/topic/%s\n%s", first,
                     client->channel->name.text,
                     end == subscription->filter_count ? "receipt:live\n" : "");
        buffer_append_text(out, "activemq.prefetchSize:32766\nselector:");
        for (size_t i = first; i < end; i++) {
            buffer_print(out, "%s%s", i > first ? " OR " : "", subscription->filters[i]);
        }
        buffer_print(out, "\n\n%c", '\0');
    }
    return status == STATUS_OK ? client_ask(client, CLIENT_PATIENCE_MS, error) : status;
}

static enum status subscribe_singly(struct client *client, const struct subscription *subscription,
                                    struct error *error)
{
    return subscribe(client, subscription, 1, error);
}

/* As many as fit in a STOMP header, which may have 10 KiB. */
static enum status subscribe_joined(struct client *client, const struct subscription *subscription,
                                    struct error *error)
{
    return subscribe(client, subscription, 64, error);
}

static const struct program program = {
    "activemq", "java -XX:-UsePerfData -Dactivemq.home=" HOME " -jar " JAR " --version",
    "\nActiveMQ "};

#define ACKNOWLEDGEMENT "There is none, as the messages are not persistent"

const struct contender activemq_contender = {
    .name = "activemq",
    .program = &program,
    .setup = "A consumer with a selector for each filter, on a topic; typed properties sent "
             "asynchronously over OpenWire; no JMX, advisories, statistics or audit; a warm JVM",
    .acknowledgement = ACKNOWLEDGEMENT,
    .is_java = true,
    .start = start,
    .run = protocol_run,
    .protocol =
        &(const struct protocol){openwire_open, subscribe_singly, openwire_encode, openwire_number,
                                 .settle = openwire_settle, .has_selectors = true},
};

const struct contender activemq_or_contender = {
    .name = "activemq-or",
    .program = &program,
    .setup = "As activemq, but each selector is the OR of 64 filters, so a subscriber cannot tell "
             "which of them matched",
    .acknowledgement = ACKNOWLEDGEMENT,
    .is_java = true,
    .start = start,
    .run = protocol_run,
    .protocol =
        &(const struct protocol){openwire_open, subscribe_joined, openwire_encode, openwire_number,
                                 .settle = openwire_settle, .has_selectors = true},
};
