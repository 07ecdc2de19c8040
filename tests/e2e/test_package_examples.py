"""The shipped deployments: each seulad that they would run must pass --check, with only the files that it is given."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from fleet import DEPLOY
from support import write

FIELDS = {"metadata.name": "pod-0", "metadata.namespace": "default", "status.podIP": "10.0.0.1"}
OBJECTS = {(each["kind"], each["metadata"]["name"]): each for name in ("kubernetes.yaml", "kubernetes-cluster.yaml")
           for each in yaml.safe_load_all((DEPLOY / name).read_text())}


def make_keys(programs, folder):
    Path(folder).mkdir(parents=True)
    programs.seula("keygen", f"{folder}/node").finish()
    admin = programs.seula("keygen", "admin").finish().stdout.decode().strip()
    write(f"{folder}/access.txt", f"{admin} admin *\n")


def make_certificate(programs, folder):
    Path(folder).mkdir(parents=True)
    programs.start(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=seula",
                    "-keyout", f"{folder}/tls.key", "-out", f"{folder}/tls.crt"]).finish()


def rooted(text):
    """Takes absolute paths into the test's folder."""
    return re.sub(r"(^|= ?)/", r"\1./", text)


def pod_of(name):
    return OBJECTS["StatefulSet", name]["spec"]["template"]


@pytest.mark.parametrize("name", ["seula-broker", "seula-matcher", "seula-sequencer"])
def test_a_pod_has_valid_settings(programs, name):
    pod = pod_of(name)["spec"]
    [container] = pod["containers"]
    secrets = {volume["name"]: volume["secret"]["secretName"] for volume in pod["volumes"] if "secret" in volume}
    for mount in container["volumeMounts"]:
        if secret := secrets.get(mount["name"]):
            {"seula-keys": make_keys, "seula-tls": make_certificate}[secret](programs, rooted(mount["mountPath"]))
    shutil.copytree(DEPLOY, "usr/share/seula")

    [shared] = container["envFrom"]
    variables = OBJECTS["ConfigMap", shared["configMapRef"]["name"]]["data"] | {
        each["name"]: rooted(each.get("value") or FIELDS[each["valueFrom"]["fieldRef"]["fieldPath"]])
        for each in container["env"]}
    program, *words = (re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], rooted(word))
                       for word in container["command"])
    programs.start([programs.bin / program, *words, "--check"], variables=variables).finish()

    reference = programs.seulad("--reference").finish().stdout.decode()
    assert all(f"`{variable}`" in reference for variable in variables if variable.startswith("SEULA_"))


def test_services_and_budgets_select_pods_that_exist():
    """The API server would accept a misspelt label or port."""
    pods = [pod_of(name) for kind, name in OBJECTS if kind == "StatefulSet"]
    for (kind, _), each in OBJECTS.items():
        if kind in ("Service", "PodDisruptionBudget"):
            selector = each["spec"]["selector"]
            [pod] = (pod for pod in pods if pod["metadata"]["labels"] == selector.get("matchLabels", selector))
            ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
            assert all(ports[port["name"]] == port["port"] for port in each["spec"].get("ports", []))


def test_cloud_init_writes_a_valid_config_and_script(programs):
    text = (DEPLOY / "cloud-init.yaml").read_text()
    assert text.startswith("#cloud-config\n")
    config, script = (file["content"] for file in yaml.safe_load(text)["write_files"])
    make_keys(programs, "etc/seula")
    programs.seulad("--check", "--config", write("seulad.conf", rooted(config))).finish()
    programs.start(["sh", "-n", write("script", script)]).finish()
