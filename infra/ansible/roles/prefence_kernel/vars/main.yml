---
prefence_kernel_patch: "{{ role_path }}/../../../../defenses/prefence/kernel/prefence.patch"
prefence_kernel_options: "{{ query('file', *prefence_kernel_configs) | join('\n') if prefence_kernel_configs else '' }}"
prefence_kernel_id: "{{ ((lookup('file', prefence_kernel_patch) ~ prefence_kernel_options) | hash('sha256'))[:8] }}"
