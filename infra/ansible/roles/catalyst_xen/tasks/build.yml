---
- name: Install the tools
  ansible.builtin.apt:
    name: [bison, dpkg-dev, flex, gcc, libc6-dev, make, patch, python3, xz-utils]
    install_recommends: false
    update_cache: true

- name: Make a folder to build in
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
  register: catalyst_xen_folder

- name: Build, and keep the archive
  block:
    - name: Copy the patch and the tool's source
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ catalyst_xen_folder.path }}/"
        mode: "0644"
      loop: "{{ catalyst_xen_sources }}"
      loop_control:
        label: "{{ item | basename }}"

    - name: Compile
      ansible.builtin.script:
        cmd: build-xen {{ catalyst_xen_debian.stdout | quote }}
        chdir: "{{ catalyst_xen_folder.path }}"

    - name: Fetch the archive
      ansible.builtin.fetch:
        src: "{{ catalyst_xen_folder.path }}/xen.tar.gz"
        dest: "{{ catalyst_xen_archive }}"
        flat: true
  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ catalyst_xen_folder.path }}"
        state: absent
