"""Run etcd and three nodes on loopback until Ctrl-C, with their data in a folder that is then removed."""

import argparse
import re
import time
from pathlib import Path

from bench.demo.cluster import Etcd, start_node, wait_for_mesh
from bench.demo.programs import DEFAULT_BUILD, Process, scratch_programs


def relay(logs: dict[str, Process]) -> None:
    """Prints the nodes' lines as they come, for as long as one runs."""
    shown = {name: process.messages.count("\n") for name, process in logs.items()}
    while any(process.child.poll() is None for process in logs.values()):
        time.sleep(0.2)
        for name, process in logs.items():
            for line in process.messages.split("\n")[shown[name]:-1]:
                print(f"{name} | {line}", flush=True)
                shown[name] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to every seulad.",
                                     allow_abbrev=False)
    parser.add_argument("--port", type=int, default=7311,
                        help="the first node's; the others' are 10 and 20 higher; default: %(default)s")
    parser.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="the build folder")
    arguments, flags = parser.parse_known_args()
    with scratch_programs(arguments.build) as (programs, folder):
        etcd = Etcd(programs, folder).start()
        nodes = [start_node(etcd, folder / f"node-{n}", "--http", "127.0.0.1:0", *flags, port=arguments.port + 10 * n)
                 for n in range(3)]
        wait_for_mesh(nodes)
        print(f"etcd  {etcd.urls[0]}")
        for node in nodes:
            urls = re.findall(r"serving HTTP at ([^\s\"]+)", node.process.messages)
            print(f"node  {node.address}  process {node.process.child.pid}", *(f" dashboard {url}/" for url in urls))
        print(f"""
In another terminal:

  export PATH={programs.bin}:$PATH SEULA_SERVER={','.join(node.address for node in nodes)}
  seula sub quakes 'mag >= 4.5' &
  echo '{{"mag": 5.1}}' | seula pub quakes
  seula status
  kill -9 {nodes[0].process.child.pid}    # and publish again

Ctrl-C stops them all, and removes their data.""", flush=True)
        relay({node.address: node.process for node in nodes})


if __name__ == "__main__":
    main()
