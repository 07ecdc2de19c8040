#include "client/cli/interrupt.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "proto/base/status.h"

static atomic_bool is_pending;
static atomic_uint grace_period_s;
static int wake_fd = -1; /* Wakes a wait that began just after the signal, too. */

static void leave(int number)
{
    (void)number;
    _exit(0);
}

static void take_note(int number)
{
    (void)number;
    if (!atomic_exchange(&is_pending, true)) {
        eventfd_write(wake_fd, 1);
        alarm(grace_period_s);
    }
}

void interrupt_catch(unsigned grace_s)
{
    grace_period_s = grace_s;
    wake_fd = eventfd(0, EFD_CLOEXEC);
    struct sigaction noting = {.sa_handler = take_note};
    sigaction(SIGINT, &noting, NULL);
    sigaction(SIGTERM, &noting, NULL);
    if (grace_s > 0) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = leave}, NULL);
    }
}

void interrupt_end_grace(void)
{
    grace_period_s = 0;
    alarm(0);
}

bool interrupt_is_pending(void)
{
    return is_pending;
}

enum wakening interrupt_wait(int input, int output, double seconds)
{
    /* Asking for no events still reports an error or a hang-up. */
    struct pollfd watched[] = {{input, POLLIN, 0}, {output, 0, 0}, {wake_fd, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), (int)ceil(fmax(seconds, 0) * 1e3));
    if (watched[1].revents != 0) {
        return WOKEN_BY_CLOSED_OUTPUT;
    }
    return watched[0].revents != 0 ? WOKEN_BY_INPUT : WOKEN_BY_TIME;
}
