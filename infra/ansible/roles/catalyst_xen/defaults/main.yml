---
# Xen's `catalyst=` parameter. With `emulate` for `on`, it can be tried on a host without CAT, where it
# protects nothing.
catalyst_xen_options: on,ways=2,quota=8
# On the controller. If it is not there, the host builds it, and it is kept for the next host.
catalyst_xen_archive: ~/.cache/leaklab/xen/catalyst-{{ catalyst_xen_build }}.tar.gz
# Without this it is only installed, and the old hypervisor stays the one that boots.
catalyst_xen_reboot: true
catalyst_xen_boot_seconds: 900
