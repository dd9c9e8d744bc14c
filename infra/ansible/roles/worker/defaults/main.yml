---
# Runs at a time.
worker_slots: 1
# By default, every target that the machine can run.
worker_targets: []
# Whether to install what the `rocket` target needs.
worker_rocket: false
# On the controller: a private key with which it reaches the lab's hosts.
worker_ssh_key: ""
