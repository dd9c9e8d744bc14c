"""Real Debian systems for the tests: a tree, a container that boots it, and Ansible against it."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from helpers import ROOT, until
from leaklab.support.paths import cache_folder
from leaklab_cli.supervisor.service import free_port

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")
# What lets a new system reach the mirrors that this one does.
INHERITED = [
    "/etc/apt/apt.conf.d",
    "/etc/hosts",
    "/etc/pip.conf",
    "/etc/resolv.conf",
    "/etc/ssl/certs/ca-certificates.crt",
    "/usr/local/share/ca-certificates",
]
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def inside(tree, script, *options):
    """Runs a shell script in a tree that is not booted."""
    settings = [f"--setenv=PIP_CERT={CERTIFICATES}", "--setenv=DEBIAN_FRONTEND=noninteractive"]
    return call(*nspawn(tree), "--pipe", *settings, *options, "sh", "-ec", script, input="")


def nspawn(tree):
    return ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--directory", tree]


def bare_tree(tree, suite="bookworm"):
    kept = cache_folder() / "tests" / suite
    if not kept.exists():
        shutil.rmtree(draft := kept.with_suffix(".new"), ignore_errors=True)
        draft.parent.mkdir(parents=True, exist_ok=True)
        call("debootstrap", "--variant=minbase", "--include=ca-certificates", suite, draft)
        draft.rename(kept)
    call("cp", "-a", kept, tree)
    # Debian's installer adds the security updates beside the main archive; debootstrap does not.
    _, mirror, *_ = (sources := tree / "etc/apt/sources.list").read_text().split()
    sources.write_text(f"deb {mirror} {suite} main\ndeb {mirror}-security {suite}-security main\n")
    call("cp", "-rL", "--parents", *filter(os.path.exists, INHERITED), tree)
    # This machine's own hooks call programs that the tree does not have.
    for settings in (tree / "etc/apt/apt.conf.d").iterdir():
        if "Invoke" in settings.read_text():
            settings.unlink()
    (tree / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")
    return tree


@dataclass
class Machine:
    """Reached as root, by SSH on loopback."""

    tree: Path
    port: int

    @classmethod
    def install(cls, folder, packages="", listen="127.0.0.1"):
        machine = cls(bare_tree(folder / "tree"), free_port())
        wanted = f"systemd-sysv dbus openssh-server python3 python3-apt {packages}"
        inside(machine.tree, f"apt-get update; apt-get install -y --no-install-recommends {wanted}")
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        (machine.tree / "root/.ssh").mkdir(exist_ok=True)
        shutil.copy(folder / "key.pub", machine.tree / "root/.ssh/authorized_keys")
        (machine.tree / "etc/environment").write_text(f"PIP_CERT={CERTIFICATES}\n")
        settings = f"Port {machine.port}\nListenAddress {listen}\n"
        (machine.tree / "etc/ssh/sshd_config.d/test.conf").write_text(settings)
        (folder / "known").write_text(f"[127.0.0.1]:{machine.port} {machine.host_key.read_text()}")
        return machine

    @property
    def host_key(self):
        return self.tree / "etc/ssh/ssh_host_ed25519_key.pub"

    @property
    def options(self):
        folder = self.tree.parent
        # A guest may reboot without closing its connections.
        alive = "-oServerAliveInterval=15 -oServerAliveCountMax=40"
        return f"-F none -i {folder}/key -oUserKnownHostsFile={folder}/known {alive}"

    def ssh(self, command):
        options = [*self.options.split(), "-oBatchMode=yes", "-oConnectTimeout=20"]
        address = ["-p", str(self.port), "root@127.0.0.1"]
        return subprocess.run(["ssh", *options, *address, command], capture_output=True, text=True)

    @contextlib.contextmanager
    def running(self, command, stop=signal.SIGTERM):
        with (self.tree.parent / "console").open("a") as console:
            quiet = {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console}
            process = subprocess.Popen(list(map(str, command)), **quiet)
        try:
            until(lambda: process.poll() is not None or self.ssh("true").returncode == 0, 900)
            assert process.poll() is None, (self.tree.parent / "console").read_text()[-2000:]
            yield self
        finally:
            process.send_signal(stop)
            process.wait(120)

    def booted(self):
        return self.running([*nspawn(self.tree), "--boot", "--console=read-only"])

    def play(self, roles, *arguments, apart=False, **variables):
        """The number of tasks that changed something, or None if one failed; and the output.

        With `apart`, Ansible takes this machine for another one in each role.
        """
        variables |= {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "root",
            "ansible_ssh_common_args": self.options,
            "ansible_timeout": 60,
        }
        inventory = self.tree.parent / "inventory.yml"
        groups = {role: {"hosts": {f"{role}-box" if apart else "box": variables}} for role in roles}
        inventory.write_text(yaml.safe_dump(groups))
        tools = Path(sys.executable).parent
        done = subprocess.run(
            [tools / "ansible-playbook", "-i", inventory, "site.yml", *arguments],
            cwd=ROOT / "infra" / "ansible",
            env=os.environ | {"LC_ALL": "C.UTF-8", "ANSIBLE_HOST_PATTERN_MISMATCH": "ignore"},
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        changed = sum(map(int, re.findall(r"changed=(\d+)", done.stdout)))
        return (None, done.stdout[-2500:]) if done.returncode else (changed, done.stdout)
