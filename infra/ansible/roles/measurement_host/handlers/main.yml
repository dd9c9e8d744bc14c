---
- name: Set them again
  ansible.builtin.systemd_service:
    name: leaklab-quiet
    state: restarted

- name: Update GRUB
  ansible.builtin.command: update-grub
  changed_when: true
