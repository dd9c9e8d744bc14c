// simulator LATENCY CYCLES [MEMORY [WAVEFORM]]: runs the SoC with its UART on the standard streams.
// Given MEMORY, which RAM then starts with, it ends when the SoC halts. Its status is 3 if it
// reached CYCLES. The last line on standard error is the number of cycles that it ran.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "Vsoc.h"
#include "Vsoc___024root.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

constexpr unsigned divider = 2;
constexpr unsigned frame_cycles = 10 * divider;
constexpr unsigned cycles_between_polls = 1024;

// The host's end of the line. It sends a byte only once the last has been taken, or is old.
class Line {
public:
  void step(Vsoc &soc, uint64_t cycle) {
    if (receiving_ == 0 && soc.tx == 0) receiving_ = frame_cycles - 1;
    if (receiving_ != 0 && --receiving_ % divider == 0 && receiving_ != 0)
      byte_ = byte_ >> 1 | soc.tx << 7;
    if (receiving_ == 1) std::putchar(byte_);

    soc.rx = sending_ >= frame_cycles || (frame_ >> sending_ / divider & 1) != 0;
    ++sending_;
    if (cycle % cycles_between_polls == 0) std::fflush(stdout);
    const bool may_send = sending_ > (soc.rx_full ? 4 * cycles_between_polls : frame_cycles + 8);
    if (!may_send || cycle < next_poll_) return;
    unsigned char next = 0;
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, 0) == 1 && read(STDIN_FILENO, &next, 1) == 1) {
      frame_ = 1 << 9 | next << 1;
      sending_ = 0;
    } else {
      next_poll_ = cycle + cycles_between_polls;
    }
  }

private:
  unsigned receiving_ = 0;
  unsigned char byte_ = 0;
  unsigned frame_ = 0;
  uint64_t sending_ = frame_cycles;
  uint64_t next_poll_ = cycles_between_polls; // After the reset.
};

} // namespace

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Verilated::commandArgs(argc, argv);
  Verilated::traceEverOn(VM_TRACE);
  Vsoc soc;
  soc.divider = divider;
  soc.latency = std::strtoul(argv[1], nullptr, 10);
  soc.rx = 1;
  if (argc > 3) {
    auto &words = soc.rootp->leaklab_soc__DOT__ram__DOT__words;
    std::FILE *memory = std::fopen(argv[3], "rb");
    if (memory == nullptr || std::fread(&words[0], 1, sizeof words, memory) == 0) return 2;
  }
#if VM_TRACE
  VerilatedVcdC waveform;
  soc.trace(&waveform, 99);
  if (argc > 4) waveform.open(argv[4]);
#endif

  Line line;
  const uint64_t limit = std::strtoull(argv[2], nullptr, 10);
  uint64_t cycle = 0;
  for (; cycle < limit && !(argc > 3 && cycle > 8 && soc.halted); ++cycle) {
    soc.reset = cycle < 4;
    for (const int level : {0, 1}) {
      soc.clock = level;
      soc.eval();
#if VM_TRACE
      if (waveform.isOpen()) waveform.dump(2 * cycle + level);
#endif
    }
    if (cycle >= 4) line.step(soc, cycle);
  }
  std::fprintf(stderr, "%llu\n", static_cast<unsigned long long>(cycle));
  return cycle == limit ? 3 : 0;
}
