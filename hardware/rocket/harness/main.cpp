// simulator [OPTIONS] LATENCY CYCLES [MEMORY [WAVEFORM]]: runs the SoC with its UART on the
// standard streams. Given MEMORY, which is put in RAM, it ends when the SoC halts. Its status is 3
// if it reached CYCLES. The last line on standard error is the number of cycles that it ran.
//   -r FILE    starts from this saved state, and not from a reset
//   -s FILE    saves the state at the end
//   -o OFFSET  puts MEMORY this many bytes into RAM
//   -a FILE    traces the accesses to the L1D
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "Vsoc.h"
#include "Vsoc___024root.h"
#include "verilated_save.h"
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

#define TILE(signal) soc.rootp->leaklab_soc__DOT__system__DOT__tile__DOT__##signal

// A record for each access that completes, and one with no address for each change of privilege.
class AccessTrace {
public:
  explicit AccessTrace(const char *path) : file_(std::fopen(path, "wb")) {}

  void step(const Vsoc &soc, uint64_t cycle) {
    const uint8_t privilege = TILE(core__DOT__csr__DOT__reg_mstatus_prv);
    if (privilege != privilege_) put({cycle, 0, privilege_ = privilege, 0});
    if (TILE(dcache__DOT__s2_valid_hit_pre_data_ecc_and_waw))
      put({cycle, uint32_t(TILE(dcache__DOT__s2_req_addr)), privilege,
           TILE(dcache__DOT__s2_write)});
  }

private:
  struct Record {
    uint64_t cycle;
    uint32_t address;
    uint16_t privilege, writes;
  };
  void put(Record record) { std::fwrite(&record, sizeof record, 1, file_); }

  std::FILE *file_;
  uint8_t privilege_ = 3;
};

bool load(Vsoc &soc, const char *path, size_t offset) {
  auto &words = soc.rootp->leaklab_soc__DOT__ram__DOT__words;
  std::FILE *memory = std::fopen(path, "rb");
  return memory != nullptr && std::fread(&words[offset / 8], 1, sizeof words - offset, memory) != 0;
}

} // namespace

int main(int argc, char **argv) {
  const char *from = nullptr, *to = nullptr;
  size_t offset = 0;
  std::optional<AccessTrace> accesses;
  for (int option; (option = getopt(argc, argv, "r:s:o:a:")) != -1;) {
    if (option == 'r') from = optarg;
    if (option == 's') to = optarg;
    if (option == 'o') offset = std::strtoull(optarg, nullptr, 10);
    if (option == 'a') accesses.emplace(optarg);
    if (option == '?') return 2;
  }
  argc -= optind - 1, argv += optind - 1;
  if (argc < 3) return 2;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Verilated::commandArgs(argc, argv);
  Verilated::traceEverOn(VM_TRACE);
  Vsoc soc;
  if (from != nullptr) {
    VerilatedRestore state;
    state.open(from);
    state >> soc;
  }
  soc.divider = divider;
  soc.latency = std::strtoul(argv[1], nullptr, 10);
  soc.rx = 1;
  if (argc > 3 && !load(soc, argv[3], offset)) return 2;
#if VM_TRACE
  VerilatedVcdC waveform;
  soc.trace(&waveform, 99);
  if (argc > 4) waveform.open(argv[4]);
#endif

  Line line;
  const uint64_t limit = std::strtoull(argv[2], nullptr, 10);
  uint64_t cycle = 0;
  // A saved SoC stays halted until it next sends a byte.
  for (bool has_run = false; cycle < limit && !(argc > 3 && has_run && soc.halted); ++cycle) {
    has_run |= cycle > 8 && !soc.halted;
    soc.reset = from == nullptr && cycle < 4;
    for (const int level : {0, 1}) {
      soc.clock = level;
      soc.eval();
#if VM_TRACE
      if (waveform.isOpen()) waveform.dump(2 * cycle + level);
#endif
    }
    if (cycle >= 4) line.step(soc, cycle);
    if (accesses) accesses->step(soc, cycle);
  }
  if (to != nullptr) {
    VerilatedSave state;
    state.open(to);
    state << soc;
  }
  std::fprintf(stderr, "%llu\n", static_cast<unsigned long long>(cycle));
  return cycle == limit ? 3 : 0;
}
