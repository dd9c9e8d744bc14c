---
measurement_host_governor: performance
# As the kernel's `isolcpus` takes them, such as 2-3.
measurement_host_isolated_cores: ""
# Of 2 MiB.
measurement_host_huge_pages: 64
# Isolation begins with the next boot.
measurement_host_reboot: true
