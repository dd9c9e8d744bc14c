#pragma once

#include "memory/port.hpp"
#include "os/address_space.hpp"

namespace leaklab {

// CATalyst's part of one guest kernel: it lends the VM's secure pages to processes.
class SecurePages {
public:
  // `shortage` is the error for a request that the VM's pages cannot meet.
  SecurePages(std::vector<PhysicalAddress> pages, Errno shortage)
      : free_(std::make_shared<std::vector<PhysicalAddress>>(std::move(pages))),
        shortage_(shortage) {}

  // Each returns the cycle at which it is done, or throws an Errno and changes nothing.
  Cycle map_sp(AddressSpace &space, u64 start, u64 size, MemoryPort &port, Cycle now);
  static Cycle unmap_sp(AddressSpace &space, u64 start, u64 size, MemoryPort &port, Cycle now);

private:
  // A page comes back by itself when its address space lets go of it.
  std::shared_ptr<std::vector<PhysicalAddress>> free_;
  Errno shortage_;
};

} // namespace leaklab
