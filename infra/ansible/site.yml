---
# Each group of the inventory gets the role of the same name.
- name: Run the database, the broker and the API
  hosts: server
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [server]

- name: Install the user's gem5
  hosts: gem5
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [gem5]

- name: Prepare a station for a board
  hosts: fpga_station
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [fpga_station]

- name: Run a worker
  hosts: worker
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [worker]

- name: Make a host quiet enough to measure
  hosts: measurement_host
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [measurement_host]

- name: Prepare a host that has CAT
  hosts: cat_host
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [cat_host]

- name: Boot the PreFence kernel
  hosts: prefence_kernel
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [prefence_kernel]

- name: Boot Xen with CATalyst
  hosts: catalyst_xen
  become: "{{ ansible_user | default('') != 'root' }}"
  roles: [catalyst_xen]
