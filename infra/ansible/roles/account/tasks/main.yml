---
- name: Add the user that leaklab runs as
  ansible.builtin.user:
    name: leaklab
    system: true
    home: /var/lib/leaklab
    shell: /usr/sbin/nologin

- name: Make leaklab's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/leaklab, /opt/leaklab]

- name: Refresh the package lists
  ansible.builtin.apt:
    update_cache: true
    cache_valid_time: 86400
  changed_when: false
