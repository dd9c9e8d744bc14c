---
- name: Set the governor, huge pages and counter access at every boot
  ansible.builtin.template:
    src: "{{ item.name }}.j2"
    dest: "{{ item.folder }}/{{ item.name }}"
    mode: "{{ item.mode }}"
  loop:
    - {name: leaklab-quiet, folder: /usr/local/sbin, mode: "0755"}
    - {name: leaklab-quiet.service, folder: /etc/systemd/system, mode: "0644"}
  notify: [Set them again]

- name: Set them now
  ansible.builtin.systemd_service:
    name: leaklab-quiet
    state: started
    enabled: true
    daemon_reload: true

- name: Isolate the cores
  ansible.builtin.include_tasks: isolate.yml
  when: measurement_host_isolated_cores | string | length > 0
