#include "client/error.h"

#include <stdlib.h>

_Static_assert((int)SEULA_DENIED == STATUS_DENIED && (int)SEULA_GAP == STATUS_GAP,
               "the two lists of statuses have the same numbers");

const char *seula_version(void)
{
    return SEULA_BUILD_VERSION;
}

const char *seula_status_name(seula_status status)
{
    return status_name((enum status)status);
}

seula_status seula_error_new(seula_error **error)
{
    if (error == NULL) {
        return SEULA_INVALID;
    }
    *error = calloc(1, sizeof **error);
    return *error == NULL ? SEULA_NO_MEMORY : SEULA_OK;
}

void seula_error_free(seula_error *error)
{
    free(error);
}

const char *seula_error_message(const seula_error *error)
{
    return error == NULL ? "" : error->error.message;
}

seula_status refuse_null(const char *function, seula_error *error)
{
    error_set(error_within(error), STATUS_INVALID, "%s was given NULL", function);
    return SEULA_INVALID;
}
