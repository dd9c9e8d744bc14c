# In the folder that `leaklab fpga` wrote: vivado -mode batch -source build.tcl
# It writes one bitstream for each design. Vivado has never run this.
foreach {number design} {0 baseline 1 full-flush 2 fase} {
  create_project -in_memory -part xczu9eg-ffvb1156-2-e
  read_verilog -sv [glob *.v $design/*.v]
  read_xdc zcu102.xdc
  synth_design -top zcu102_top -generic DESIGN=$number -verilog_define SYNTHESIS=1
  opt_design
  place_design
  route_design
  report_utilization -hierarchical -file $design-area.txt
  report_timing_summary -file $design-timing.txt
  if {[get_property SLACK [get_timing_paths]] < 0} { error "$design misses its clock" }
  write_bitstream -force $design.bit
  close_project
}
