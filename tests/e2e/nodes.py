"""What the tests of etcd and of keys share."""

from pathlib import Path

from bench.demo.cluster import Etcd, start_node

QUICK_ELECTIONS = ["--heartbeat-interval", 30, "--election-timeout", 300]


def new_etcd(programs, *flags, **options):
    return Etcd(programs, Path("etcd"), flags=[*QUICK_ELECTIONS, *flags], **options)


def node(etcd, data, *flags):
    """A test's nodes all stop at its end, and the last have nobody to hand their work to."""
    return start_node(etcd, Path(data), "--drain-timeout", "100ms", *flags)
