#include "controller/policies/period.h"

bool period_add(struct period *period, const struct situation *situation, double length_s,
                struct means *means)
{
    const struct findings *findings = &situation->findings;
    double step_s = situation->interval_s;
    struct means *sums = &period->sums;
    sums->length_s += step_s;
    sums->arrival_rate += findings->arrival_rate * step_s;
    sums->backlog += findings->backlog * step_s;
    sums->waiting_s += findings->waiting_s * step_s;
    sums->busy_nodes += findings->utilisation * working_nodes(situation) * step_s;
    period->served += findings->served_rate * step_s;
    period->served_waiting_s += findings->served_rate * step_s * findings->waiting_s;
    if (sums->length_s + step_s / 2 < length_s) {
        return false;
    }
    *means = (struct means){
        .length_s = sums->length_s,
        .arrival_rate = sums->arrival_rate / sums->length_s,
        .backlog = sums->backlog / sums->length_s,
        .waiting_s = period->served > 0 ? period->served_waiting_s / period->served
                                        : sums->waiting_s / sums->length_s,
        .busy_nodes = sums->busy_nodes / sums->length_s,
    };
    *period = (struct period){0};
    return true;
}

double nodes_to_catch_up(const struct situation *situation, double within_s)
{
    const struct findings *findings = &situation->findings;
    if (findings->service_rate <= 0) {
        return working_nodes(situation) + 1;
    }
    return (findings->arrival_rate + findings->backlog / within_s) / findings->service_rate;
}
