"""The role catalyst_xen, on a Debian with GRUB and Debian's own Xen."""

import pytest
from debian import Machine, inside, needs_root
from grub import BOOT_PACKAGES, under_qemu

from helpers import ROOT, until
from leaklab.support.paths import cache_folder

pytestmark = [pytest.mark.slow, pytest.mark.timeout(7200), needs_root]
XEN = {"catalyst_xen_archive": f"{cache_folder()}/tests/xen-{{{{ catalyst_xen_build }}}}.tar.gz"}
# An emulated dom0 is very slow. So the host starts only sshd, and its old default is plain Linux.
LINUX = "console=ttyS0 console=hvc0 net.ifnames=0 quiet mitigations=off init=/sbin/only-sshd"
FILES = {
    "etc/default/grub.d/with.cfg": f"XEN_OVERRIDE_GRUB_DEFAULT=0\nGRUB_CMDLINE_LINUX='{LINUX}'\n"
    "GRUB_CMDLINE_XEN='console=com1 dom0_mem=640M bootscrub=off spec-ctrl=no'",
    "boot/grub/grub.cfg": f"linux /vmlinuz root=/dev/vda {LINUX}\ninitrd /initrd.img\nboot",
    "sbin/only-sshd": "#!/bin/sh\nmount -o remount,rw /\nmodprobe virtio_net\n/etc/rc.local\n"
    "mkdir -p /run/sshd /run/lock\n/usr/sbin/sshd\nwhile sleep 9999; do :; done",
    "sbin/shutdown": "#!/bin/sh\ntrap '' HUP\nsync\nbusybox reboot -f -d 2 >/dev/null 2>&1 &",
}
SMALL_INITRD = """
sed -i s/^MODULES=.*/MODULES=list/ /etc/initramfs-tools/initramfs.conf
printf 'virtio_pci\\nvirtio_blk\\next4\\n' >/etc/initramfs-tools/modules
apt-get install -y --no-install-recommends linux-image-amd64  # The cloud kernel cannot be dom0.
sed -i /ListenAddress/d /etc/ssh/sshd_config.d/test.conf
rm /sbin/shutdown
"""
# For Debian's own kernel: the module, and the program that tests `map_sp` on the model.
BUILD_GUEST = """
cp -r /source/defenses/catalyst /root/ && mkdir /root/guest && cd /root/guest && mkdir dev proc
make -s -C /lib/modules/*/build M=/root/catalyst/guest modules
cp /root/catalyst/guest/catalyst.ko /bin/busybox .
cc -O2 -static -I/source/experiments/include -I../catalyst/include -o victim \\
  /source/tests/catalyst/programs/secure_pages.c ../catalyst/src/*.c
"""
GUEST = {
    "root/guest/init": "#!/busybox sh\n/busybox mount -t proc proc /proc\n"
    "/busybox mount -t devtmpfs dev /dev\n/busybox insmod /catalyst.ko\n"
    "/victim\necho victim ended with $?\n/busybox sleep 9999",
    "root/guest.cfg": "name='guest'\ntype='pvh'\nmemory=192\nkernel='/vmlinuz'\n"
    "ramdisk='/root/initrd'\ncmdline='console=hvc0 quiet mitigations=off'",
}
START_GUEST = """
set -e; /etc/init.d/xen start >/root/log 2>&1 || cat /root/log >&2
cd /root/guest; find . | cpio -o -H newc >../initrd; cd ..
xl create guest.cfg; mkfifo keys; xl console guest <>keys >console 2>&1 &
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """Xen is built in a container, because the guest would take hours."""
    packages = f"{BOOT_PACKAGES} xen-hypervisor-4.17-amd64 xen-hypervisor-common xen-utils-4.17"
    packages += " initramfs-tools linux-headers-amd64 gcc make libc6-dev busybox-static cpio"
    machine = Machine.install(tmp_path_factory.mktemp("xen"), packages)
    with machine.booted():
        changed, output = machine.play(["catalyst_xen"], catalyst_xen_options="on ways=2", **XEN)
        assert changed is None and "catalyst_xen_options is" in output, output
        changed, output = machine.play(["catalyst_xen"], "--tags", "build", **XEN)
        assert changed is not None, output
    inside(machine.tree, BUILD_GUEST, f"--bind-ro={ROOT}:/source")
    inside(machine.tree, SMALL_INITRD)
    with under_qemu(machine, "-cpu", "qemu64,+svm,+npt", "-m", "1536", files=FILES | GUEST):
        yield machine


def test_a_xen_without_secure_pages_is_left_and_one_with_them_is_kept(host):
    changed, output = host.play(["catalyst_xen"], **XEN)
    assert changed is None and "this CPU has no CAT" in output, output
    assert host.ssh("grep leaklab.xen /proc/cmdline").returncode == 1
    assert 'default="catalyst' not in host.ssh("cat /boot/grub/grub.cfg").stdout

    emulated = XEN | {"catalyst_xen_options": "emulate,quota=4"}
    changed, output = host.play(["catalyst_xen"], **emulated)
    assert changed and "passed, but only in the emulation" in output, output
    assert "at most 4 to a domain" in host.ssh("catalyst-xen status").stdout
    menu = host.ssh("cat /boot/grub/grub.cfg").stdout
    assert 'default="catalyst' in menu and "/boot/xen-4.17-amd64.gz" in menu

    started = host.ssh(START_GUEST)
    assert started.returncode == 0, started.stderr
    until(lambda: "victim ended" in host.ssh("cat /root/console").stdout, 900)
    assert "victim ended with 0" in (printed := host.ssh("cat /root/console").stdout), printed
    assert "\n4 are lent" in host.ssh("catalyst-xen status").stdout
    assert "\n0 are lent" in host.ssh("xl destroy guest && catalyst-xen status").stdout

    changed, output = host.play(["catalyst_xen"], **emulated)
    assert changed == 0, output
