---
- name: Restart the worker
  ansible.builtin.systemd_service:
    name: leaklab-worker
    state: restarted
    daemon_reload: true
  when: account_worker_unit.stat.exists or 'worker' in group_names
