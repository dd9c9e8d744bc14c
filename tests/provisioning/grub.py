"""Boots a Debian tree through its own GRUB, under QEMU's software emulation."""

import contextlib

from debian import call, inside

BOOT_PACKAGES = "grub2-common grub-pc-bin iproute2 udev zstd"
FILES = {
    "etc/fstab": "/dev/vda / ext2 defaults 0 0",
    "etc/default/grub.d/test.cfg": "GRUB_TIMEOUT=0\nGRUB_DISABLE_LINUX_UUID=true\n"
    "GRUB_TERMINAL=serial\nGRUB_CMDLINE_LINUX='console=ttyS0 net.ifnames=0'",
    "etc/rc.local": "#!/bin/sh\nip address add 10.0.2.15/24 dev eth0\nip link set eth0 up",
    "boot/grub/grub.cfg": "linux /vmlinuz root=/dev/vda console=ttyS0 net.ifnames=0 quiet\n"
    "initrd /initrd.img\nboot",
}


@contextlib.contextmanager
def under_qemu(machine, *options, files=None):
    folder = machine.tree.parent
    for name, text in (FILES | (files or {})).items():
        (machine.tree / name).parent.mkdir(exist_ok=True)
        (machine.tree / name).write_text(f"{text}\n")
        (machine.tree / name).chmod(0o755)
    # QEMU starts GRUB itself, so the disk needs no boot sector; all else is as on a real one.
    image = "grub-mkimage -O i386-pc -p '(hd0)/boot/grub' -o /grub.img biosdisk ext2"
    inside(machine.tree, f"cp -r /usr/lib/grub/i386-pc /boot/grub/; {image}")
    call("mke2fs", "-t", "ext2", "-d", machine.tree, folder / "disk", "3G")
    forward = f"hostfwd=tcp:127.0.0.1:{machine.port}-:{machine.port}"
    qemu = ["qemu-system-x86_64", "-accel", "tcg", "-m", "1G", "-nographic", *options]
    qemu += [
        "-kernel",
        machine.tree / "grub.img",
        "-nic",
        f"user,model=virtio,restrict=on,{forward}",
    ]
    with machine.running([*qemu, "-drive", f"file={folder}/disk,format=raw,if=virtio"]):
        yield
