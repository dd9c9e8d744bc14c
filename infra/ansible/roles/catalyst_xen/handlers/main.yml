---
- name: Write GRUB's menu for Xen
  ansible.builtin.command: update-grub
  changed_when: true
