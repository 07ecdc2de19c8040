/* Where etcd's members are, and how to get in. */
#pragma once

#include <limits.h>

#include "proto/base/array.h"
#include "proto/base/status.h"

/* Each is empty for none. */
struct etcd_settings {
    char urls[PATH_MAX]; /* With commas between. */
    char prefix[PATH_MAX];
    char ca[PATH_MAX];
    char cert[PATH_MAX];
    char key[PATH_MAX];
    char user[PATH_MAX];
    char password_file[PATH_MAX];
};

struct members {
    ARRAY(char *) urls; /* With a scheme, and no slash at the end. */
    char *password;     /* NULL for none. */
};

/* Checks the settings. The result must be released even if it fails. */
MUST_USE enum status members_read(const struct etcd_settings *settings, struct members *members,
                                  struct error *error);
void members_release(struct members *members);
