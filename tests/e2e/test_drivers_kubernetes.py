"""The shipped Kubernetes script and manifests, against a real API server and StatefulSet controller.

There is no kubelet, so pods stay pending, and the test runs their nodes itself.
"""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from bench.demo.cluster import Etcd
from fleet import DEPLOY, PROMPT, flowing, pin, serve_at, wait_for_nodes
from support import wait_for, write

SCRIPT = DEPLOY / "kubernetes-driver.sh"
SERVER = "https://127.0.0.1:6443"
CORE = "/api/v1/namespaces/default"

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["kube-apiserver", "kube-controller-manager"])),
                                reason="put conda-forge's kubernetes-server on PATH to test the Kubernetes script")


class Kubernetes:
    def __init__(self, network):
        self.programs, self.place = network.programs, network.add_island()
        self._boot()
        self.apply("kubernetes.yaml", "default")
        Path("account").mkdir()
        write("account/token", self.call(f"{CORE}/serviceaccounts/seula-driver/token", "spec: {}")["status"]["token"])
        write("account/namespace", "default")
        shutil.copy("certs/apiserver.crt", "account/ca.crt")
        self.variables = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "6443",
                          "SEULA_KUBERNETES_ACCOUNT": "account"}

    def _boot(self):
        etcd = Etcd(self.programs, Path("etcd"), [self.place]).start()
        self.start("openssl", "genrsa", "-out", "signing.key", 2048).finish()
        self.start("kube-apiserver", "--etcd-servers", etcd.urls[0], "--cert-dir", "certs",
                   "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
                   "--service-cluster-ip-range=10.73.12.0/24", "--authorization-mode=RBAC",
                   "--token-auth-file", write("tokens", "boss,boss,boss,system:masters\n"),
                   "--service-account-issuer", SERVER, "--service-account-key-file=signing.key",
                   "--service-account-signing-key-file=signing.key").wait_for_message("Serving securely")
        wait_for(lambda: self.call(CORE)["kind"] == "Namespace")
        cluster = {"server": SERVER, "certificate-authority": "certs/apiserver.crt"}
        config = {"current-context": "it", "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
                  "clusters": [{"name": "it", "cluster": cluster}],
                  "users": [{"name": "it", "user": {"token": "boss"}}]}
        self.start("kube-controller-manager", "--kubeconfig", write("kubeconfig", json.dumps(config)),
                   "--controllers=statefulset,serviceaccount", "--leader-elect=false", "--secure-port=0")

    def start(self, *command, **options):
        return self.programs.start([*self.place.prefix, *command], **options)

    def call(self, path, document=None):
        body = [] if document is None else ["-H", "Content-Type: application/yaml", "--data-raw", document]
        return json.loads(self.start("curl", "-sS", "--noproxy", "*", "--cacert", "certs/apiserver.crt",
                                     "-H", "Authorization: Bearer boss", *body, SERVER + path).finish().stdout)

    def apply(self, name, namespace):
        for document in (DEPLOY / name).read_text().split("---\n"):
            version, kind = map(yaml.safe_load(document).get, ["apiVersion", "kind"])
            group = f"/apis/{version}" if "/" in version else f"/api/{version}"
            plural = kind.lower().replace("policy", "policie") + "s"
            answer = self.call(f"{group}/namespaces/{namespace}/{plural}?fieldValidation=Strict", document)
            assert answer["kind"] == kind, answer

    def pods(self, core=CORE):
        return {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in self.call(f"{core}/pods")["items"]}

    def script(self, *words, **variables):
        return self.start(SCRIPT, *words, variables=self.variables | variables)

    def listed(self):
        return self.script("list", "matcher").finish().stdout.decode().splitlines()


def check_calls(kubernetes):
    names = [f"seula-matcher-{index}" for index in range(4)]
    assert kubernetes.listed() == []
    for start in [kubernetes.script("start", name, "matcher", "small") for name in names[::-1] * 2]:
        start.finish()
    assert kubernetes.listed() == [f"{name} {index}" for index, name in enumerate(names)]
    wait_for(lambda: set(kubernetes.pods()) == set(names))

    before = kubernetes.pods()
    kubernetes.script("stop", names[1], "matcher").finish()
    wait_for(lambda: len(kubernetes.pods()) == 4)
    assert [name for name, uid in kubernetes.pods().items() if uid != before[name]] == [names[1]]

    for index in 3, 3, 2, 1, 0:
        kubernetes.script("stop", names[index], "matcher").finish()
        assert len(kubernetes.listed()) == index
    wait_for(lambda: not kubernetes.pods())

    assert "not a pod of" in kubernetes.script("stop", "etcd-0", "matcher").finish(1).messages
    assert "403 " in kubernetes.script("list", "matcher", SEULA_NODE_PREFIX="other").finish(1).messages
    assert "must run in a pod" in kubernetes.script("list", "matcher", KUBERNETES_SERVICE_HOST="").finish(1).messages


def check_scaling(kubernetes):
    programs = kubernetes.programs
    server = serve_at(programs, kubernetes.place, "--driver-script", SCRIPT, *PROMPT, "--surplus", "first-up",
                      variables=kubernetes.variables)
    with flowing(server):
        pin(server, matchers=3)
        wait_for(lambda: len(kubernetes.pods()) == 2)
        for count, name in enumerate(sorted(kubernetes.pods()), 1):
            kubernetes.start(programs.bin / "seulad", "--role", "matcher", "--name", name, "--join", server.address,
                             "--listen", "127.0.0.1:0", "--http", "off")
            wait_for_nodes(server, count)
        pin(server, matchers=2)
        assert set(wait_for_nodes(server, 1)) == {"seula-matcher-0"}
        wait_for(lambda: set(kubernetes.pods()) == {"seula-matcher-0"})


def check_whole_cluster(kubernetes):
    """Pods are checked further than their templates are, and here against the strictest Pod Security Standard."""
    core = "/api/v1/namespaces/whole"
    kubernetes.call("/api/v1/namespaces",
                    "metadata: {name: whole, labels: {pod-security.kubernetes.io/enforce: restricted}}")
    wait_for(lambda: kubernetes.call(f"{core}/serviceaccounts")["items"])
    for name in "kubernetes.yaml", "kubernetes-cluster.yaml":
        kubernetes.apply(name, "whole")
    write("account/token", kubernetes.call(f"{core}/serviceaccounts/seula-driver/token", "spec: {}")["status"]["token"])
    write("account/namespace", "whole")
    for role in "matcher", "sequencer":
        kubernetes.script("start", f"seula-{role}-0", role).finish()
    keepers = {f"{name}-{index}" for name in ("etcd", "seula-broker") for index in range(3)}
    wait_for(lambda: set(kubernetes.pods(core)) == keepers | {"seula-matcher-0", "seula-sequencer-0"})
    claims = kubernetes.call(f"{core}/persistentvolumeclaims")["items"]
    assert {claim["metadata"]["name"] for claim in claims} == {f"data-{pod}" for pod in keepers}


def test_statefulsets_follow_the_script_and_the_server(network):
    """One test, since the API server is slow to start."""
    kubernetes = Kubernetes(network)
    check_calls(kubernetes)
    check_scaling(kubernetes)
    check_whole_cluster(kubernetes)
