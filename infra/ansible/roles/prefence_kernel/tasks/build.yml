---
- name: Install the source and the tools
  ansible.builtin.apt:
    name: [linux-source-6.12, bc, bison, flex, gcc, kmod, libelf-dev, libssl-dev, make, patch, xz-utils]
    install_recommends: false
    update_cache: true

- name: Make a folder to build in
  ansible.builtin.tempfile:
    state: directory
    path: /var/tmp
  register: prefence_kernel_folder

- name: Build, and keep the archive
  block:
    - name: Copy the patch and the options
      ansible.builtin.copy:
        content: "{{ item.text }}\n"
        dest: "{{ prefence_kernel_folder.path }}/{{ item.name }}"
        mode: "0644"
      loop:
        - {name: prefence.patch, text: "{{ lookup('file', prefence_kernel_patch, rstrip=false) }}"}
        - {name: options, text: "{{ prefence_kernel_options }}"}
      loop_control:
        label: "{{ item.name }}"

    - name: Compile, which takes an hour on a Raspberry Pi
      ansible.builtin.script:
        cmd: build-kernel {{ prefence_kernel_id }}
        chdir: "{{ prefence_kernel_folder.path }}"

    - name: Fetch the archive
      ansible.builtin.fetch:
        src: "{{ prefence_kernel_folder.path }}/kernel.tar.gz"
        dest: "{{ prefence_kernel_archive }}"
        flat: true
  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ prefence_kernel_folder.path }}"
        state: absent
