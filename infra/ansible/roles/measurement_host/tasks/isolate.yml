---
- name: Look for the boot loader
  ansible.builtin.stat:
    path: "{{ item }}"
  loop: [/boot/firmware/cmdline.txt, /etc/default/grub.d]
  register: measurement_host_loaders

- name: Require one that is known
  ansible.builtin.assert:
    quiet: true
    that: measurement_host_loaders.results | selectattr('stat.exists') | length > 0
    fail_msg: Isolating cores needs GRUB, or a Raspberry Pi's firmware.

- name: Tell a Raspberry Pi's firmware
  ansible.builtin.replace:
    path: /boot/firmware/cmdline.txt
    regexp: '\A(isolcpus=\S+ )?'
    replace: "isolcpus={{ measurement_host_isolated_cores }} "
  when: measurement_host_loaders.results[0].stat.exists

- name: Tell GRUB, last, so that no other file replaces the command line
  ansible.builtin.copy:
    content: |
      GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX isolcpus={{ measurement_host_isolated_cores }}"
    dest: /etc/default/grub.d/zz-leaklab-isolation.cfg
    mode: "0644"
  when: not measurement_host_loaders.results[0].stat.exists
  notify: [Update GRUB]

- name: Write the boot loader's files
  ansible.builtin.meta: flush_handlers

- name: Boot with the cores isolated
  ansible.builtin.reboot:
  when:
    - measurement_host_reboot
    - ansible_facts.cmdline.isolcpus | default('') != measurement_host_isolated_cores | string
