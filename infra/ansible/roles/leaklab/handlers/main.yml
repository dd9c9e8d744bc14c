---
- name: Restart leaklab
  ansible.builtin.command: systemctl try-restart 'leaklab-server*' 'leaklab-worker*'  # noqa: command-instead-of-module
  changed_when: true
