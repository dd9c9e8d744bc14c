# No board has run these. Check the pins against the guide of your board's revision.
set_property -dict {PACKAGE_PIN G21 IOSTANDARD LVDS_25} [get_ports clock_p]
set_property -dict {PACKAGE_PIN F21 IOSTANDARD LVDS_25} [get_ports clock_n]
set_property -dict {PACKAGE_PIN E13 IOSTANDARD LVCMOS33} [get_ports rx]
set_property -dict {PACKAGE_PIN F13 IOSTANDARD LVCMOS33} [get_ports tx]
create_clock -name board_clock -period 8 [get_ports clock_p]
set_false_path -from [get_ports rx]
set_false_path -to [get_ports tx]
