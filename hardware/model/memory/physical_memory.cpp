#include "memory/physical_memory.hpp"

#include <cstring>
#include <sys/mman.h>

#include "support/error.hpp"

namespace leaklab {

PhysicalMemory::PhysicalMemory(u64 bytes, u64 colours, u64 seed)
    : used_(bytes / page_size), colours_(colours), random_(seed, "frames") {
  void *region = mmap(nullptr, size(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region == MAP_FAILED) throw RunFailed("the host cannot map the machine's memory");
#ifdef MADV_NOHUGEPAGE
  // Frames are scattered, so huge pages would make the whole region resident.
  madvise(region, size(), MADV_NOHUGEPAGE);
#endif
  bytes_ = static_cast<u8 *>(region);
}

PhysicalMemory::~PhysicalMemory() { munmap(bytes_, size()); }

Frame PhysicalMemory::allocate(u64 virtual_address) {
  const u64 colour = (virtual_address >> page_bits) % colours_;
  const u64 groups = used_.size() / colours_;
  const u64 first = random_.below(groups);
  for (u64 step = 0; step < groups; ++step) {
    const u64 index = (first + step) % groups * colours_ + colour;
    if (used_[index]) continue;
    used_[index] = true;
    return {new PhysicalAddress{index << page_bits}, [this](const PhysicalAddress *frame) {
              release(*frame);
              delete frame;
            }};
  }
  throw RunFailed("the guest has used all " + std::to_string(size() >> 20) +
                  " MiB of the machine's memory; raise machine.memory.size");
}

void PhysicalMemory::release(PhysicalAddress frame) {
  std::memset(host(frame), 0, page_size);
  code_.forget(frame);
  used_[raw(frame) >> page_bits] = false;
}

} // namespace leaklab
