"""Applies Ansible's roles to a registered host, and finds out what it can do then."""

import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from leaklab.api.messages import Provisioning
from leaklab.catalogue.defenses import DEFENSES
from leaklab.errors import LeaklabError, RunFailed
from leaklab.spec import resolve_spec
from leaklab.support.paths import data_folder
from leaklab_workers.lab.lease import HeldLease
from leaklab_workers.targets import host
from leaklab_workers.targets.host import facts
from leaklab_workers.targets.host.shell import Shell

VARIABLES = {
    "reboot": ("measurement_host_reboot", "prefence_kernel_reboot", "catalyst_xen_reboot"),
    "governor": ("measurement_host_governor",),
    "isolated_cores": ("measurement_host_isolated_cores",),
    "huge_pages": ("measurement_host_huge_pages",),
    "kernel_archive": ("prefence_kernel_archive",),
    "armstub": ("prefence_kernel_armstub",),
    "gem5_binary": ("gem5_binary",),
    "fpga_port": ("fpga_station_port",),
    "fpga_bitstreams": ("fpga_station_bitstreams",),
}
ANY_ATTACK = {"attack": "flush-reload", "victim": "one-line", "target": "host"}


def provision(shell: Shell, request: Provisioning, held: HeldLease) -> dict[str, Any]:
    if request.roles:
        _apply_roles(shell, request, held)
    found = facts.gather(shell)
    with host.connect(resolve_spec(ANY_ATTACK), lambda now: held.report(now, 0), shell) as target:
        defenses = [entry.model_validate({}) for entry in DEFENSES.values()]
        reasons = {
            defense.name: target.why_unavailable([defense])
            for defense in defenses
            if not defense.in_machine or defense.wrapper(True)
        }
        return dict(target.provenance()["host"]) | {
            "machine": found.machine,
            "defenses": [name for name, why in reasons.items() if not why],
            "refused": {name: why for name, why in reasons.items() if why},
        }


def _apply_roles(shell: Shell, request: Provisioning, held: HeldLease) -> None:
    import ansible_runner  # An extra, which only workers that provision have.

    stopped: list[LeaklabError] = []
    failures: list[str] = []

    def must_stop() -> bool:
        try:
            held.report("provisioning", 0)
        except LeaklabError as error:
            stopped.append(error)
        return bool(stopped)

    def noted(event: dict[str, Any]) -> bool:
        for line in event.get("stdout", "").splitlines():
            if line.strip():
                held.note(line.rstrip("* "))
        if event["event"] in ("runner_on_failed", "runner_on_unreachable"):
            failures.append(f"{event['event_data']['task']}: {_cause(event['event_data']['res'])}")
        return False

    variables = {
        "ansible_host": shell.destination,
        "ansible_user": shell.run("id -un", 60).stdout.decode().strip(),
        "ansible_ssh_executable": shell.ssh[0],
        "ansible_ssh_common_args": shlex.join(shell.ssh[1:]),
    } | {
        name: value
        for field, value in request.model_dump(exclude={"roles"}, exclude_none=True).items()
        for name in VARIABLES[field]
    }
    groups = {role: {"hosts": {"host": variables}} for role in request.roles}
    project = data_folder() / "infra" / "ansible"
    with tempfile.TemporaryDirectory(prefix="leaklab-") as work:
        ended = ansible_runner.run(
            private_data_dir=work,
            project_dir=str(project),
            playbook="site.yml",
            inventory={"all": {"children": groups}},
            envvars={
                "PATH": f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}",
                "ANSIBLE_NOCOLOR": "1",
                "ANSIBLE_HOST_PATTERN_MISMATCH": "ignore",
                "ANSIBLE_SSH_CONTROL_PATH_DIR": work,
            },
            settings={"pexpect_timeout": 0.3},
            event_handler=noted,
            cancel_callback=must_stop,
            quiet=True,
        )
    if stopped:
        raise stopped[0]
    if ended.status != "successful":
        raise RunFailed(failures[-1] if failures else f"Ansible ended with status {ended.rc}")


def _cause(result: dict[str, Any]) -> str:
    """Of a command that failed, Ansible's own message says only that it did."""
    last = [*result.get("stderr_lines", ()), *result.get("stdout_lines", ())][-1:]
    return "; ".join([str(result.get("msg")), *last])
