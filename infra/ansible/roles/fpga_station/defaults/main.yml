---
fpga_station_port: /dev/ttyUSB0
# On the controller: a folder with a bitstream for each design.
fpga_station_bitstreams: ""
