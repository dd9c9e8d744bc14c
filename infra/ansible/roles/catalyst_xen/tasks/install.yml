---
- name: Find the disk that GRUB keeps its state on
  ansible.builtin.command: grub-probe --target=abstraction /boot/grub
  register: catalyst_xen_disk
  changed_when: false

- name: Require a plain one
  ansible.builtin.assert:
    quiet: true
    that: catalyst_xen_disk.stdout | trim == ''
    fail_msg: GRUB cannot write to LVM or RAID, so it could not boot a hypervisor only once.

# In a folder, where Debian's own script does not find it and make it the default.
- name: Make a place for it
  ansible.builtin.file:
    path: /boot/catalyst-{{ catalyst_xen_build }}
    state: directory
    mode: "0755"

- name: Unpack it
  ansible.builtin.unarchive:
    src: "{{ catalyst_xen_archive }}"
    dest: /boot/catalyst-{{ catalyst_xen_build }}
    creates: /boot/catalyst-{{ catalyst_xen_build }}/catalyst-xen

- name: Install catalyst-xen
  ansible.builtin.copy:
    src: /boot/catalyst-{{ catalyst_xen_build }}/catalyst-xen
    remote_src: true
    dest: /usr/local/sbin/catalyst-xen
    mode: "0755"

- name: Add it to GRUB's menu
  ansible.builtin.template:
    src: grub-entry.j2
    dest: /etc/grub.d/42_{{ catalyst_xen_entry }}
    mode: "0755"
  notify: Write GRUB's menu for Xen

- name: Write the menu now
  ansible.builtin.meta: flush_handlers
