#include "controller/watch.h"

#include "proto/base/must.h"

enum {
    /* A new node is ready once it has worked, or has been given nothing to load for this long. */
    UNUSED_MS = 1000
};

struct post {
    struct watch *watch;
    uint64_t node;
    struct link *link;
    uint64_t first_heard_ms;
    bool is_ready;
    bool has_work;
};

static enum status receive(void *owner, const struct message *message, struct error *error)
{
    struct post *post = owner;
    struct watch *watch = post->watch;
    uint64_t now_ms = watch->cluster->now_ms;
    if (message->envelope->body_case != WIRE__MESSAGE__BODY_SAMPLE) {
        return link_refuse(message, error);
    }
    const Wire__Sample *sample = message->envelope->sample;
    post->first_heard_ms = post->first_heard_ms == 0 ? now_ms : post->first_heard_ms;
    post->is_ready |=
        sample->n_works > 0 || (!sample->is_loading && now_ms - post->first_heard_ms >= UNUSED_MS);
    post->has_work = sample->has_work;
    pdetection_hear(watch->pdetection, post->node, sample, now_ms);
    return STATUS_OK;
}

static void ended(void *owner, const struct error *reason)
{
    (void)reason;
    ((struct post *)owner)->link = NULL;
}

static void post_free(struct post *post)
{
    link_close(post->link, NULL);
    pdetection_forget(post->watch->pdetection, post->node);
    map_remove(&post->watch->posts, post->node);
    free(post);
}

static void drop_those_gone(struct watch *watch)
{
    size_t place = 0;
    for (struct post *post; (post = map_next(&watch->posts, &place)) != NULL;) {
        if (cluster_find(watch->cluster, post->node) == NULL) {
            post_free(post);
            place = 0;
        }
    }
}

static struct post *find_post(struct watch *watch, struct site *site)
{
    static const struct link_handler handler = {receive, NULL, ended};
    struct post *post = map_get(&watch->posts, site->id);
    if (post == NULL) {
        post = must_allocate(sizeof *post);
        *post = (struct post){.watch = watch, .node = site->id, .has_work = true};
        MUST(map_put(&watch->posts, site->id, post));
        pdetection_expect(watch->pdetection, site->id, watch->cluster->now_ms);
    }
    if (post->link == NULL && site->is_alive) {
        post->link = site_open(site, watch->links, ROLE_CONTROLLER,
                               ENVELOPE(WATCH, Watch, watch, .term = watch->cluster->term),
                               &handler, post, 0);
    }
    return post;
}

static void add_presence(struct watch *watch, const struct site *site, const struct post *post)
{
    struct presence presence = {.name = site->name.text,
                                .duty = site->state == WIRE__STATE__STATE_SERVING   ? DUTY_SERVE
                                        : site->state == WIRE__STATE__STATE_RESTING ? DUTY_REST
                                                                                    : DUTY_DRAIN,
                                .is_ready = post->is_ready || site->name.text[0] == '\0',
                                .has_work = post->has_work,
                                .load = pdetection_load(watch->pdetection, site->id)};
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        presence.layers[layer] = site_has_role(site, layer_role(layer));
        watch->serving[layer] += site_serves(site, layer_role(layer));
    }
    if (presence.layers[LAYER_MATCHERS] || presence.layers[LAYER_SEQUENCERS]) {
        MUST(ARRAY_PUSH(&watch->presences, presence));
    }
}

void watch_advance(struct watch *watch)
{
    drop_those_gone(watch);
    watch->presences.count = 0;
    memset(watch->serving, 0, sizeof watch->serving);
    for (size_t i = 0; i < watch->cluster->sites.count; i++) {
        struct site *site = watch->cluster->sites.items[i];
        const struct post *post = find_post(watch, site);
        if (site->is_alive) {
            add_presence(watch, site, post);
        } else if (site->state != WIRE__STATE__STATE_SERVING) {
            pdetection_forget(watch->pdetection, site->id); /* It is not missed. */
        }
    }
}

void watch_send(const struct watch *watch, uint64_t node, const Wire__Message *order)
{
    const struct post *post = map_get(&watch->posts, node);
    if (post != NULL && post->link != NULL) {
        link_send(post->link, order);
    }
}

void watch_release(struct watch *watch)
{
    for (struct post *post; (post = map_next(&watch->posts, &(size_t){0})) != NULL;) {
        post_free(post);
    }
    map_release(&watch->posts);
    ARRAY_RELEASE(&watch->presences);
}
