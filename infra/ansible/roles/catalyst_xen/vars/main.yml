---
catalyst_xen_package: xen-hypervisor-4.17-amd64
catalyst_xen_sources:
  - "{{ role_path }}/../../../../defenses/catalyst/xen/catalyst.patch"
  - "{{ role_path }}/../../../../defenses/catalyst/xen/catalyst_xen.c"
  - "{{ role_path }}/../../../../defenses/catalyst/xen/hypercall.c"
  - "{{ role_path }}/../../../../defenses/catalyst/xen/hypercall.h"
  - "{{ role_path }}/../../../../defenses/catalyst/include/catalyst_xen.h"
catalyst_xen_build: "{{ ((query('file', *catalyst_xen_sources) | join ~ catalyst_xen_debian.stdout) | hash('sha256'))[:8] }}"
# YAML reads a bare `on` as true.
catalyst_xen_parameter: "{{ 'on' if catalyst_xen_options is true else catalyst_xen_options }}"
# Each build with its options has an entry of its own in GRUB, so the one before is there to fall back on.
catalyst_xen_entry: catalyst-{{ catalyst_xen_build }}-{{ (catalyst_xen_parameter | hash('sha256'))[:4] }}
catalyst_xen_default: /etc/default/grub.d/zz-leaklab-xen.cfg
