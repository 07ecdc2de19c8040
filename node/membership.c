#include "node/membership.h"

#include <inttypes.h>
#include <sys/random.h>

#include "node/say.h"
#include "proto/base/must.h"

static enum status refuse(const struct membership *membership, const char *problem,
                          struct error *error)
{
    if (membership->folder == NULL) {
        return FAIL(error, STATUS_CONFLICT, "%s. Start this node again to join what etcd holds now",
                    problem);
    }
    return FAIL(error, STATUS_CONFLICT,
                "%s. Removing the file %s/" IDENTITY_FILE_NAME " takes the folder's streams out of "
                "their cluster, to run alone or be adopted by a new one",
                problem, membership->settings->data);
}

static bool join(void *owner, uint64_t cluster)
{
    struct membership *membership = owner;
    membership->identity.cluster = cluster;
    if (membership->folder != NULL && identity_write(membership->folder, &membership->identity,
                                                     &membership->failure) != STATUS_OK) {
        return false;
    }
    say("joining cluster %016" PRIx64, cluster);
    return true;
}

static void estranged(void *owner, const char *how)
{
    struct membership *membership = owner;
    refuse(membership, how, &membership->failure);
}

static enum status identify(struct membership *membership, struct error *error)
{
    struct identity *identity = &membership->identity;
    struct error problem;
    if (membership->folder != NULL &&
        identity_read(membership->folder, identity, &problem) != STATUS_OK) {
        return refuse(membership, problem.message, error);
    }
    bool is_alone = settings_are_alone(membership->settings);
    if (is_alone && identity->cluster != 0) {
        error_set(&problem, STATUS_CONFLICT,
                  "the data folder belongs to cluster %016" PRIx64 ", so give --etcd",
                  identity->cluster);
        return refuse(membership, problem.message, error);
    }
    /* A folder that is about to join takes a new id, in case it is a copy of another that has. */
    if (identity->disk != 0 && (is_alone || identity->cluster != 0)) {
        return STATUS_OK;
    }
    MUST(getrandom(&identity->disk, sizeof identity->disk, 0) == sizeof identity->disk);
    identity->disk |= 1;
    return membership->folder == NULL ? STATUS_OK
                                      : identity_write(membership->folder, identity, error);
}

enum status membership_open(struct membership *membership, struct error *error)
{
    enum status status = identify(membership, error);
    if (status != STATUS_OK || settings_are_alone(membership->settings)) {
        return status;
    }
    return etcd_new(&(struct etcd_config){.loop = membership->loop,
                                          .settings = &membership->settings->etcd,
                                          .cluster = membership->identity.cluster,
                                          .join = join,
                                          .estranged = estranged,
                                          .notify = say_notice,
                                          .owner = membership},
                    &membership->etcd, error);
}

void membership_close(struct membership *membership)
{
    etcd_free(membership->etcd);
}
