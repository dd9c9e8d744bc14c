"""The kernel role, on a Debian with GRUB under QEMU's software emulation."""

from pathlib import Path

import pytest
from debian import Machine, needs_root
from grub import BOOT_PACKAGES, under_qemu

from leaklab.support.paths import cache_folder

pytestmark = [pytest.mark.slow, pytest.mark.timeout(7200), needs_root]
KERNEL = {
    "prefence_kernel_configs": [str(Path(__file__).with_name("guest.config"))],
    "prefence_kernel_archive": f"{cache_folder()}/tests/kernel-{{{{ prefence_kernel_id }}}}.tar.gz",
}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """The kernel is built in a container, because the guest would take hours."""
    with Machine.install(tmp_path_factory.mktemp("builder")).booted() as builder:
        changed, output = builder.play(["prefence_kernel"], "--tags", "build", **KERNEL)
        assert changed is not None, output

    packages = f"linux-image-cloud-amd64 {BOOT_PACKAGES}"
    machine = Machine.install(tmp_path_factory.mktemp("guest"), packages, listen="0.0.0.0")
    with under_qemu(machine):
        yield machine


def kernels(guest):
    """The one that runs, and GRUB's default."""
    return guest.ssh("uname -r").stdout.strip(), guest.ssh("grub-editenv - list").stdout


def test_a_kernel_that_refuses_the_flag_is_left_and_one_that_takes_it_is_kept(guest):
    old = kernels(guest)[0]
    changed, output = guest.play(["prefence_kernel"], **KERNEL)
    assert changed is None and "refuses the flag" in output, output
    running, default = kernels(guest)
    assert running == old and f"saved_entry=gnulinux-{old}" in default

    emulate = "sed -i 's/net.ifnames=0/& prefence=emulate/' /etc/default/grub.d/test.cfg"
    assert guest.ssh(f"{emulate} && update-grub").returncode == 0
    roles = ["prefence_kernel", "measurement_host"]
    variables = KERNEL | {"measurement_host_huge_pages": 3, "measurement_host_isolated_cores": 1}
    changed, output = guest.play(roles, **variables)
    assert changed, output
    running, default = kernels(guest)
    assert "-prefence-" in running and f"saved_entry=gnulinux-{running}" in default
    assert guest.ssh(f"test -f /boot/vmlinuz-{old} && grep isolcpus=1 /proc/cmdline").stdout
    changed, output = guest.play(roles, **variables)
    assert changed == 0, output
