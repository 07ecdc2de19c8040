"""The alert rules, under promtool's unit tests. Each must fire on one history, and on a near miss none may."""

import json
import re

from support import ROOT, write

RULES = ROOT / "node" / "deploy" / "alerts.yml"


def steady(value):
    return f"{value}+0x120"


def blip(usual, odd, minutes):
    return f"{usual}+0x9 {f'{odd} ' * minutes}{usual}+0x110"


def slow_share(name, low, high, percent):
    """A histogram in which so many in 100 lie between the two bounds, and the rest below."""
    return {f'{name}_bucket{{le="{bound}"}}': f"0+{count}x120"
            for bound, count in [(low, 100 - percent), (high, 100), ("+Inf", 100)]}


def counter(series, fires):
    """It goes up once, against a counter that is only reset by a restart."""
    return {series: f"0+0x9 {steady(fires)}"}, {series: f"{fires}+0x9 {steady(0)}"}


# A sample a minute: the series on which the alert fires, and those on which it stays quiet.
CASES = {
    "SeulaBrokerDown": ({"up{}": blip(1, 0, 3)}, {"up{}": blip(1, 0, 1), 'up{job="other"}': steady(0)}),
    "SeulaNoController": (
        {"seula_controller{}": blip(1, 0, 3), 'seula_controller{instance="b"}': steady(0)},
        {"seula_controller{}": blip(1, 0, 30), 'seula_controller{instance="b"}': blip(0, 1, 30)}),
    "SeulaEtcdUnreachable": ({"seula_etcd_reachable{}": blip(1, 0, 3)}, {"seula_etcd_reachable{}": blip(1, 0, 1)}),
    "SeulaNodeUnreachable": (
        {'seula_nodes{role="matcher",state="unreachable"}': blip(0, 1, 4)},
        {'seula_nodes{role="matcher",state="unreachable"}': blip(0, 1, 2),
         'seula_nodes{role="matcher",state="quarantined"}': steady(1)}),
    "SeulaRoleMissing": (
        {'seula_nodes{role="sequencer",state="serving"}': blip(2, 0, 3)},
        {'seula_nodes{role="sequencer",state="serving"}': blip(2, 1, 30),
         'seula_nodes{role="sequencer",state="draining"}': steady(0)}),
    "SeulaStreamNotServing": (
        {'seula_stream_state{stream="s",state="stalled"}': blip(0, 1, 3)},
        {'seula_stream_state{stream="s",state="serving"}': blip(1, 0, 1),
         'seula_stream_state{stream="s",state="leaderless"}': blip(0, 1, 1)}),
    "SeulaStreamUnderReplicated": tuple(
        {'seula_stream_replicas_wanted{stream="s"}': steady(3),
         'seula_stream_replicas_in_sync{stream="s"}': blip(3, 2, minutes)} for minutes in (7, 4)),
    "SeulaLeaderFlapping": tuple(
        {f'seula_leader_elections_total{{stream="s",instance="{broker}"}}': f"0+0x19 {steady(times)}"
         for broker in "abc"} for times in (2, 1)),
    "SeulaBacklog": ({'seula_stream_backlog_seconds{stream="s"}': blip(0, 11, 7)},
                     {'seula_stream_backlog_seconds{stream="s"}': blip(9, 60, 4)}),
    "SeulaPublishSlow": tuple(slow_share("seula_publish_duration_seconds", 1, 2.5, share) for share in (2, 0.5)),
    "SeulaCopyStopped": ({"seula_stopped_copies{}": blip(0, 1, 3)}, {"seula_stopped_copies{}": blip(0, 1, 1)}),
    "SeulaDiskErrors": counter('seula_disk_errors_total{stream="s"}', 1),
    "SeulaDiskSlow": tuple(slow_share("seula_disk_sync_duration_seconds", 0.25, 0.5, share) for share in (2, 0.5)),
    "SeulaSubscriberLagging": ({'seula_subscriber_lag_seconds{stream="s",subscriber="a"}': "0+60x120"},
                               {'seula_subscriber_lag_seconds{stream="s",subscriber="a"}': blip(290, 900, 4)}),
    "SeulaEventsMissed": counter('seula_gaps_total{stream="s"}', 1),
    "SeulaDeadLetters": counter('seula_dead_letters_total{stream="s"}', 1),
    "SeulaClientsRefused": ({'seula_refusals_total{reason="limit"}': "0+1x120"},
                            {'seula_refusals_total{reason="limit"}': f"0+0x9 {steady(500)}",
                             'seula_refusals_total{reason="not-found"}': "0+9x120"}),
    "SeulaConnectionsNearLimit": tuple(
        {"seula_connections{}": steady(count), "seula_max_connections{}": steady(100)} for count in (91, 89)),
    "SeulaHttpErrors": tuple(
        {'seula_http_requests_total{route="/v1/status",code="200"}': "0+90x120",
         f'seula_http_requests_total{{route="{route}",code="503"}}': "0+10x120",
         'seula_http_requests_total{route="other",code="404"}': "0+10x120"} for route in ("/v1/status", "/healthz")),
    "SeulaLayerOverloaded": tuple(
        {'seula_layer_overloaded{layer="matchers"}': blip(0, 1, minutes)} for minutes in (12, 9)),
    "SeulaScalingFailing": tuple(
        {'seula_scaling_failures_total{layer="matchers"}': f"0+0x19 {steady(times)}"} for times in (3, 1)),
    "SeulaCostSurge": ({'seula_hourly_cost{layer="matchers"}': f"2+0x69 {steady(5)}"},
                       {'seula_hourly_cost{layer="matchers"}': f"2+0x69 {steady(4)}",
                        'seula_hourly_cost{job="seula-new",layer="matchers"}': f"0+0x69 {steady(1)}"}),
}


def as_scraped(series, job):
    for name, value in [("job", job), ("instance", "a")]:
        if f"{name}=" not in series:
            series = series.replace("{", f'{{{name}="{value}",')
    return series


def test_promtool_accepts_the_rules(programs):
    checked = programs.start(["promtool", "check", "rules", "--lint-fatal", RULES]).finish()
    assert f"{len(CASES)} rules found" in checked.stdout.decode()


def test_each_alert_fires_and_stays_quiet(programs):
    """Each history is of a cluster of its own, so the alerts that have fired by the end tell them all apart."""
    assert re.findall(r"- alert: (\w+)", RULES.read_text()) == list(CASES)
    inputs = [{"series": as_scraped(series, f"seula-{kind}-{alert}"), "values": values}
              for alert, histories in CASES.items() for kind, history in zip(("bad", "good"), histories)
              for series, values in history.items()]
    fired = {"expr": 'group by (alertname, job) (max_over_time(ALERTS{alertstate="firing"}[2h]))', "eval_time": "2h",
             "exp_samples": [{"labels": f'{{alertname="{alert}", job="seula-bad-{alert}"}}', "value": 1}
                             for alert in CASES]}
    write("tests.yml", json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "1m",
                                   "tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": [fired]}]}))
    promtool = programs.start(["promtool", "test", "rules", "tests.yml"])
    assert promtool.wait() == 0, promtool.stdout.decode() + promtool.messages
