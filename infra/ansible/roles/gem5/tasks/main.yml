---
- name: Require the binary
  ansible.builtin.assert:
    quiet: true
    that: gem5_binary | length > 0
    fail_msg: Set gem5_binary to your own gem5; leaklab does not build one.

- name: Install its libraries
  ansible.builtin.apt:
    name: "{{ gem5_packages }}"
    install_recommends: false

- name: Copy it, if it runs here
  ansible.builtin.copy:
    src: "{{ gem5_binary }}"
    dest: /opt/leaklab/gem5
    mode: "0755"
    validate: "%s --help"
  notify: [Restart the worker]

- name: Tell the worker
  ansible.builtin.copy:
    content: |
      LEAKLAB_GEM5=/opt/leaklab/gem5
    dest: /etc/leaklab/gem5.env
    mode: "0644"
  notify: [Restart the worker]
