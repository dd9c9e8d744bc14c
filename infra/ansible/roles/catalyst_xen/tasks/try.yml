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

- name: Confirm that its secure pages stay in the LLC
  ansible.builtin.shell:
    cmd: >-
      grep -qw leaklab.xen={{ catalyst_xen_entry }} /proc/cmdline || { echo the new Xen did not boot; exit 3; };
      modprobe -q xen-privcmd; udevadm settle;
      /usr/local/sbin/catalyst-xen confirm {{ '--allow-emulation' if catalyst_xen_parameter is match('emulate') else '' }}
  register: catalyst_xen_verified
  changed_when: false
  failed_when: false

- name: Keep it
  when: catalyst_xen_verified.rc == 0
  block:
    - name: Make it the default
      ansible.builtin.copy:
        content: |
          GRUB_DEFAULT={{ catalyst_xen_entry }}
        dest: "{{ catalyst_xen_default }}"
        mode: "0644"
      notify: Write GRUB's menu for Xen

    - name: Show what was confirmed
      ansible.builtin.debug:
        var: catalyst_xen_verified.stdout_lines

- name: Write the menu now
  ansible.builtin.meta: flush_handlers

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
