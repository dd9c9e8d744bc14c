#include "defenses/catalyst/secure_pages.hpp"

namespace leaklab {
namespace {

constexpr Cycle cycles_to_copy_a_line = 16; // Eight loads and eight stores.

void check_range(u64 start, u64 size) {
  if (size == 0 || (start | size) % page_size != 0) throw Errno::invalid;
  if (start > user_top || size > user_top - start) throw Errno::fault;
}

Cycle time_copy(PhysicalAddress from, PhysicalAddress to, MemoryPort &port, Cycle now) {
  for (u64 at = 0; at < page_size; at += line_size) {
    now = port.caches.access(line_of(from + at), false, false, now).done;
    now = port.caches.access(line_of(to + at), true, false, now).accepted + cycles_to_copy_a_line;
  }
  return now;
}

Cycle time_remapping(AddressSpace &space, u64 page, MemoryPort &port, Cycle now) {
  port.forget_translation(space, page);
  return port.caches.access(line_of(space.tables.entry(0, page)), true, false, now).done;
}

PhysicalAddress frame_of(AddressSpace &space, u64 page) {
  PhysicalAddress frame{};
  if (!space.translate<may_read>(page, frame)) throw Errno::fault;
  return frame;
}

} // namespace

Cycle SecurePages::map_sp(AddressSpace &space, u64 start, u64 size, MemoryPort &port, Cycle now) {
  check_range(start, size);
  if (!space.is_mapped(start, start + size)) throw Errno::fault;
  for (u64 page = start; page < start + size; page += page_size) {
    if (space.is_substituted(page)) throw Errno::exists;
    if (space.is_shared(page) || space.is_huge(page)) throw Errno::invalid;
    if ((page - start) / page_size == free_->size()) throw Errno{shortage_};
    frame_of(space, page);
  }
  for (u64 page = start; page < start + size; page += page_size) {
    const PhysicalAddress secure = free_->back();
    free_->pop_back();
    const auto give_back = [pages = free_](const PhysicalAddress *frame) {
      pages->push_back(*frame);
      delete frame;
    };
    const PhysicalAddress backing =
        space.substitute(page, Frame(new PhysicalAddress{secure}, give_back));
    now = time_remapping(space, page, port, time_copy(backing, secure, port, now));
  }
  return now;
}

Cycle SecurePages::unmap_sp(AddressSpace &space, u64 start, u64 size, MemoryPort &port, Cycle now) {
  check_range(start, size);
  for (u64 page = start; page < start + size; page += page_size) {
    if (!space.is_substituted(page)) throw Errno::no_entry;
    frame_of(space, page);
  }
  for (u64 page = start; page < start + size; page += page_size) {
    const PhysicalAddress secure = frame_of(space, page);
    const PhysicalAddress backing = space.restore(page);
    if (space.is_writable(page)) now = time_copy(secure, backing, port, now);
    now = time_remapping(space, page, port, now);
  }
  return now;
}

} // namespace leaklab
