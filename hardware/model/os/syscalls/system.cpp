// Calls that ask about the machine.

#include <string_view>

#include "os/syscalls/call.hpp"

namespace leaklab {
namespace {

i64 uname(Call &call) {
  constexpr std::array<std::string_view, 6> values{"Linux", "leaklab", "6.12.0",
                                                   "#1",    "riscv64", ""};
  std::array<std::array<char, 65>, values.size()> fields{};
  for (u64 i = 0; i < values.size(); ++i) values[i].copy(fields[i].data(), values[i].size());
  return call.put(call[0], fields);
}

i64 put_limit(Call &call, u64 resource, u64 address) {
  enum { stack = 3, open_files = 7 };
  const u64 limit = resource == stack ? stack_size : resource == open_files ? 1024 : ~u64{0};
  return address != 0 ? call.put(address, std::array{limit, limit}) : 0;
}

i64 sysinfo(Call &call) {
  std::array<u64, 14> info{};
  info[4] = info[5] = call.kernel.memory.size(); // totalram, freeram
  info[13] = 1;                                  // mem_unit
  return call.put(call[0], info);
}

i64 getrandom(Call &call) {
  std::vector<u8> bytes(std::min<u64>(call[1], 1 << 25));
  for (u8 &byte : bytes) byte = call.kernel.entropy.next();
  call.copy_out(call[0], bytes);
  return static_cast<i64>(bytes.size());
}

// The calls that start and stop a task's perf counters mark the measured region.
i64 prctl(Call &call) {
  enum { set_name = 15, set_timer_slack = 29, perf_events_disable = 31, perf_events_enable = 32 };
  switch (call.integer(0)) {
  case perf_events_enable: call.kernel.begin_region(call.now()); return 0;
  case perf_events_disable: call.kernel.end_region(call.now()); return 0;
  case set_name:
  case set_timer_slack: return 0;
  default: throw Errno::invalid;
  }
}

[[maybe_unused]] const bool registered = register_calls({
    {160, uname},
    {163, [](Call &call) { return put_limit(call, call[0], call[1]); }},
    {164, always<0>}, // setrlimit
    {167, prctl},
    {174, always<0>}, // getuid
    {175, always<0>}, // geteuid
    {176, always<0>}, // getgid
    {177, always<0>}, // getegid
    {179, sysinfo},
    {258, refuse<Errno::not_implemented>}, // riscv_hwprobe; C libraries fall back
    {261, [](Call &call) { return put_limit(call, call[1], call[3]); }},
    {278, getrandom},
});

} // namespace
} // namespace leaklab
