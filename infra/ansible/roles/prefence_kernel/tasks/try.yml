---
- name: Boot the new kernel, this once
  ansible.builtin.reboot:
    reboot_command: /bin/sh -c {{ prefence_kernel_once | quote }}
    reboot_timeout: "{{ prefence_kernel_boot_seconds }}"

- name: Ask it to turn the prefetcher off
  ansible.builtin.script:
    cmd: verify.py {{ prefence_kernel_release | quote }}
    executable: python3
  register: prefence_kernel_verified
  changed_when: false
  failed_when: false

- name: Keep it
  ansible.builtin.shell: "{{ prefence_kernel_keep }}"  # noqa: command-instead-of-shell
  when: prefence_kernel_verified.rc == 0
  changed_when: true

- name: Fall back
  when: prefence_kernel_verified.rc != 0
  block:
    - name: Boot the old kernel
      ansible.builtin.reboot:
        reboot_timeout: "{{ prefence_kernel_boot_seconds }}"
      when: "'did not boot' not in prefence_kernel_verified.stdout"

    - name: Say why
      ansible.builtin.fail:
        msg: "{{ prefence_kernel_verified.stdout | trim }}; the host runs {{ prefence_kernel_old }} again."
