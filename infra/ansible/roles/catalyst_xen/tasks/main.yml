---
- name: Read the version of Debian's Xen
  ansible.builtin.command: dpkg-query --show --showformat=${source:Version} {{ catalyst_xen_package }}
  register: catalyst_xen_debian
  changed_when: false
  failed_when: false
  check_mode: false
  tags: [build]

- name: Require Debian's Xen, and options that Xen can read
  ansible.builtin.assert:
    quiet: true
    that: item.holds
    fail_msg: "{{ item.remedy }}"
  loop:
    - holds: "{{ catalyst_xen_debian.stdout != '' }}"
      remedy: The host has no Xen 4.17 to fall back on. On Debian 12, install xen-system-amd64 and boot it.
    - holds: "{{ catalyst_xen_parameter | string is match('(on|emulate)(,(ways|quota)=[1-9][0-9]*)*$') }}"
      remedy: catalyst_xen_options is `on` or `emulate`, and then perhaps `,ways=N` and `,quota=N`.
  loop_control:
    label: "{{ item.holds }}"
  tags: [build]

- name: Look for a hypervisor that is built already
  ansible.builtin.stat:
    path: "{{ catalyst_xen_archive }}"
    get_checksum: false
  delegate_to: localhost
  become: false
  register: catalyst_xen_built
  tags: [build]

- name: Build it
  ansible.builtin.import_tasks: build.yml
  when: not catalyst_xen_built.stat.exists
  tags: [build]

- name: Install it beside the old one
  ansible.builtin.import_tasks: install.yml

- name: See whether it is the default already
  ansible.builtin.command: grep -qx GRUB_DEFAULT={{ catalyst_xen_entry }} {{ catalyst_xen_default }}
  register: catalyst_xen_kept
  changed_when: false
  failed_when: false

- name: Boot it once
  ansible.builtin.include_tasks: try.yml
  when: catalyst_xen_reboot and catalyst_xen_kept.rc | default(0) != 0
