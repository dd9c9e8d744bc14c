// FaSe's additions to a Rocket core. fase.patch joins them to its decoder, CSRs and data cache.
package freechips.rocketchip.rocket

import chisel3._
import chisel3.util._
import freechips.rocketchip.config.{Field, Parameters}
import freechips.rocketchip.rocket.ALU._
import freechips.rocketchip.tile.{CustomCSR, CustomCSRs}
import freechips.rocketchip.util.uintToBitPat

/** `flush` gives scflush; `selective` makes it FaSe's. Without `clears` it is the broken twin. */
case class FaseParams(flush: Boolean = false, selective: Boolean = false, clears: Boolean = true) {
  def csrs: Seq[CustomCSR] =
    (if (flush) Seq(CustomCSR(Fase.config, if (selective) 0x1ffff else 0xffff, Some(0))) else Nil) ++
      (if (selective) Seq(CustomCSR(Fase.scf, 1, Some(0))) else Nil)
}
case object FaseKey extends Field[FaseParams](FaseParams())

object Fase {
  /** User mode's: the accesses made now are critical. */
  val scf = 0x800

  /** The supervisor's. Bits 15..0: the least cycles that a flush takes. Bit 16: CLSF. */
  val config = 0x5c8

  /** In the custom-0 opcode, with every field zero. It is illegal in user mode. */
  def scflush = BitPat("b00000000000000000000000000001011")
}

class ScflushDecode(implicit val p: Parameters) extends DecodeConstants {
  val table: Array[(BitPat, List[BitPat])] = Array(
    Fase.scflush -> List[BitPat](Y, N, N, N, N, N, N, N, N, A2_ZERO, A1_ZERO, IMM_X, DW_XPR, FN_ADD,
      Y, M_FLUSH_ALL, N, N, N, N, N, N, N, CSR.N, N, N, N, N))
}

class FaseIO(val sets: Int, val ways: Int) extends Bundle {
  val critical = Input(Bool())
  val clsf = Input(Bool())
  val padding = Input(UInt(16.W))

  // A hit or a fill.
  val touch = Input(Bool())
  val touchSet = Input(UInt(log2Ceil(sets).W))
  val touchWays = Input(UInt(ways.W))

  val start = Input(Bool())
  val skip = Output(Bool()) // With `start`: there is to be no walk.
  val busy = Output(Bool())

  // The cache's own walk over its lines, by pipeline stage.
  val s0_walk = Input(Bool())
  val s0_set = Input(UInt(log2Ceil(sets).W))
  val s1_way = Input(UInt(log2Ceil(ways).W))
  val s2_keep = Output(Bool())
  val walked = Input(Bool())

  def connectCSRs(all: CustomCSRs): Unit = {
    def value(id: Int) =
      all.decls.zip(all.csrs).find(_._1.id == id).map(_._2.value).getOrElse(0.U(17.W))
    critical := value(Fase.scf)(0)
    clsf := value(Fase.config)(16)
    padding := value(Fase.config)(15, 0)
  }
}

class FaseControl(sets: Int, ways: Int)(implicit p: Parameters) extends Module {
  val io = IO(new FaseIO(sets, ways))

  val padding = RegInit(0.U(16.W))
  when(padding =/= 0.U) { padding := padding - 1.U }
  when(io.start) { padding := io.padding }

  val clearing = RegInit(p(FaseKey).selective.B)
  io.busy := clearing || padding =/= 0.U
  io.skip := false.B
  io.s2_keep := false.B

  if (p(FaseKey).selective) {
    // One more column of the tag array, with a write enable of its own: so a hit sets its bit
    // without holding up the next access, and one write clears a whole set.
    val touched = SyncReadMem(sets, Vec(ways, Bool()))
    val flag = RegInit(false.B)
    val set = RegInit(0.U(log2Ceil(sets).W))

    when(io.touch && io.critical) { flag := true.B }
    when(io.start) { flag := false.B }
    io.skip := io.clsf && !flag

    when(clearing) {
      set := set + 1.U
      clearing := set =/= (sets - 1).U
    }
    when(io.start && io.skip || io.walked) { clearing := true.B }

    val clear = clearing && p(FaseKey).clears.B
    when(clear || io.touch) {
      val mask = io.touchWays.asBools.map(_ || clear)
      touched.write(Mux(clear, set, io.touchSet), VecInit(Seq.fill(ways)(!clear)), mask)
    }
    // Fig. 5b: a line with its bit set stays, whatever its state; any other valid line goes.
    io.s2_keep := RegNext(touched.read(io.s0_set, io.s0_walk)(io.s1_way))
  }
}
