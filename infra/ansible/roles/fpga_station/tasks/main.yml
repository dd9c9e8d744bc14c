---
- name: Install the programmer
  ansible.builtin.apt:
    name: openfpgaloader
    install_recommends: false

- name: Let the worker use the serial port and the cable
  ansible.builtin.user:
    name: leaklab
    groups: [dialout, plugdev]
    append: true
  notify: [Restart the worker]

- name: Copy the bitstreams
  ansible.builtin.copy:
    src: "{{ fpga_station_bitstreams }}/"
    dest: /opt/leaklab/bitstreams/
    mode: "0644"
    directory_mode: "0755"
  when: fpga_station_bitstreams | length > 0

- name: Tell the worker
  ansible.builtin.copy:
    content: |
      LEAKLAB_FPGA_PORT={{ fpga_station_port }}
      LEAKLAB_FPGA_BITSTREAMS=/opt/leaklab/bitstreams
    dest: /etc/leaklab/fpga.env
    mode: "0644"
  notify: [Restart the worker]
