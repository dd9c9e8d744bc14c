---
# Keep the passwords in a vault: `ansible-vault create secrets.yml`, and `-e @secrets.yml`.
all:
  vars:
    leaklab_package: "{{ playbook_dir }}/../../dist/leaklab-0.1.0.tar.gz"
    leaklab_server_address: 192.0.2.10
    leaklab_tls: true
    server_listen: 192.0.2.10
    server_worker_networks: [192.0.2.0/24]
  children:
    server:
      hosts:
        lab.example.org:
    worker:
      hosts:
        sim1.example.org:
          worker_slots: 4
        station.example.org:
    gem5:
      hosts:
        sim1.example.org:
          gem5_binary: ~/gem5.opt
    fpga_station:
      hosts:
        station.example.org:
          fpga_station_port: /dev/ttyUSB2
          fpga_station_bitstreams: ~/bitstreams
    measurement_host:
      hosts:
        skylake.example.org:
          measurement_host_isolated_cores: 2-3
    prefence_kernel:
      hosts:
        skylake.example.org:
    cat_host:
      hosts:
        broadwell.example.org:
    catalyst_xen:
      hosts:
        xen.example.org:
          catalyst_xen_options: on,ways=2,quota=8
