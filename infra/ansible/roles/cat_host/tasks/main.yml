---
- name: Look for cache allocation
  ansible.builtin.command: grep -qw cat_l3 /proc/cpuinfo
  register: cat_host_flag
  changed_when: false
  failed_when: false

- name: Require it
  ansible.builtin.assert:
    quiet: true
    that: cat_host_flag.rc == 0
    fail_msg: This processor has no cache allocation (cat_l3), or its hypervisor hides it.
  when: cat_host_check

- name: Describe the mount of resctrl
  ansible.builtin.copy:
    src: sys-fs-resctrl.mount
    dest: /etc/systemd/system/
    mode: "0644"

- name: Mount it, now and at every boot
  ansible.builtin.systemd_service:
    name: sys-fs-resctrl.mount
    state: "{{ 'started' if cat_host_check else omit }}"
    enabled: true
    daemon_reload: true
