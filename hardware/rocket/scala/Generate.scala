// Generate FOLDER BOOT_ROM DESIGN MONITORS: writes RocketSystem.v.
package leaklab

import freechips.rocketchip.config.{Config, Parameters}
import freechips.rocketchip.devices.debug.DebugModuleKey
import freechips.rocketchip.devices.tilelink.{HasPeripheryBootROM, HasPeripheryBootROMModuleImp}
import freechips.rocketchip.diplomacy.{LazyModule, MonitorsEnabled}
import freechips.rocketchip.rocket.{FaseKey, FaseParams}
import freechips.rocketchip.subsystem._
import freechips.rocketchip.system.DefaultConfig

class RocketSystem(implicit p: Parameters) extends RocketSubsystem
    with HasHierarchicalBusTopology
    with HasAsyncExtInterrupts
    with CanHaveMasterAXI4MemPort
    with CanHaveMasterAXI4MMIOPort
    with HasPeripheryBootROM {
  override lazy val module = new RocketSubsystemModuleImp(this)
    with HasRTCModuleImp
    with HasExtInterruptsModuleImp
    with HasPeripheryBootROMModuleImp
}

object Generate extends App {
  val Array(folder, bootRom, design, monitors) = args
  val fase = Map(
    "baseline" -> FaseParams(),
    "full-flush" -> FaseParams(flush = true),
    "fase" -> FaseParams(flush = true, selective = true),
    "fase-never-clears" -> FaseParams(flush = true, selective = true, clears = false))(design)

  val choices = new Config((site, here, up) => {
    case FaseKey => fase
    case MonitorsEnabled => monitors.toBoolean
    case DebugModuleKey => None
  })
  val config = choices ++ new WithL1DCacheWays(8) ++ new WithBootROMFile(bootRom) ++
    new WithNoSlavePort ++ new DefaultConfig

  val options = Array("--target-dir", folder, "--output-file", "RocketSystem.v")
  chisel3.Driver.execute(options, () => LazyModule(new RocketSystem()(config)).module) match {
    case _: chisel3.ChiselExecutionSuccess =>
    case failure => sys.error(failure.toString)
  }
}
