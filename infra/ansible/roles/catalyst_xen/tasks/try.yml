---
- name: Have GRUB boot the new hypervisor, this once
  ansible.builtin.shell:
    cmd: >-
      { grep -q {{ catalyst_xen_entry }}\' /boot/grub/grub.cfg || update-grub; } &&
      { grep -q {{ catalyst_xen_entry }}\' /boot/grub/grub.cfg ||
      { echo GRUB has no entry for Xen to copy, as no kernel in /boot can be dom0; exit 1; }; } &&
      grub-reboot {{ catalyst_xen_entry }}
  changed_when: true

- name: Boot it
  ansible.builtin.reboot:
    reboot_timeout: "{{ catalyst_xen_boot_seconds }}"

- name: Keep it, if its secure pages stay in the LLC
  ansible.builtin.script:
    cmd: >-
      keep-if-confirmed {{ catalyst_xen_entry }} {{ catalyst_xen_default }}
      {{ '--allow-emulation' if catalyst_xen_parameter is match('emulate') else '' }}
  register: catalyst_xen_verified
  changed_when: catalyst_xen_verified.rc == 0
  failed_when: false

- name: Show what was found
  ansible.builtin.debug:
    var: catalyst_xen_verified.stdout_lines

- name: Fall back
  when: catalyst_xen_verified.rc != 0
  block:
    - name: Boot the old hypervisor
      ansible.builtin.reboot:
        reboot_timeout: "{{ catalyst_xen_boot_seconds }}"
      when: catalyst_xen_verified.rc != 3

    - name: Say why
      ansible.builtin.fail:
        msg: "{{ catalyst_xen_verified.stdout_lines | join('; ') }}; the host runs its old hypervisor again."
