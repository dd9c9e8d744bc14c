---
# A worker that is not running yet is left to its own role.
- name: Restart the worker
  ansible.builtin.shell: systemctl daemon-reload && systemctl try-restart 'leaklab-worker*'  # noqa: command-instead-of-module
  changed_when: true
