#include "os/address_space.hpp"

#include <cstring>

namespace leaklab {

std::shared_ptr<AddressSpace> AddressSpace::fork() {
  forget_translations();
  return std::make_shared<AddressSpace>(*this);
}

AddressSpace::Mappings::const_iterator AddressSpace::containing(u64 address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin() || std::prev(after)->second.end <= address) return mappings_.end();
  return std::prev(after);
}

void AddressSpace::split_at(u64 address) {
  const auto found = containing(address);
  if (found == mappings_.end() || found->first == address) return;
  Mapping upper = found->second;
  upper.offset += address - found->first;
  mappings_[found->first].end = address;
  mappings_[address] = upper;
}

void AddressSpace::map(u64 start, Mapping mapping) {
  if (start == mapping.end) return;
  unmap(start, mapping.end);
  mappings_[start] = std::move(mapping);
}

void AddressSpace::unmap(u64 start, u64 end) {
  split_at(start);
  split_at(end);
  mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(end));
  discard(start, end);
}

void AddressSpace::discard(u64 start, u64 end) {
  pages_.erase(pages_.lower_bound(start), pages_.lower_bound(end));
  forget_translations();
}

void AddressSpace::protect(u64 start, u64 end, u8 permissions) {
  split_at(start);
  split_at(end);
  for (auto it = mappings_.lower_bound(start); it != mappings_.lower_bound(end); ++it)
    it->second.permissions = permissions;
  forget_translations();
}

void AddressSpace::move(u64 start, u64 end, u64 new_start, u64 new_end) {
  split_at(start);
  Mapping moved = mappings_.at(start);
  moved.end = new_end;
  map(new_start, moved);
  for (auto page = pages_.lower_bound(start); page != pages_.end() && page->first < end; ++page)
    pages_[page->first - start + new_start] = page->second;
  unmap(start, end);
}

bool AddressSpace::is_free(u64 start, u64 end) const {
  return containing(start) == mappings_.end() &&
         mappings_.lower_bound(start) == mappings_.lower_bound(end);
}

bool AddressSpace::is_mapped(u64 start, u64 end) const {
  while (start < end) {
    const auto found = containing(start);
    if (found == mappings_.end()) return false;
    start = found->second.end;
  }
  return true;
}

bool AddressSpace::is_shared(u64 address) const {
  const auto found = containing(address);
  return found != mappings_.end() && found->second.shared;
}

u64 AddressSpace::find_free(u64 size) const {
  u64 top = mapping_top;
  for (auto it = std::make_reverse_iterator(mappings_.lower_bound(top)); it != mappings_.rend();
       ++it) {
    if (it->second.end <= top && top - it->second.end >= size) return top - size;
    top = it->first;
  }
  throw Errno::no_memory;
}

std::optional<PhysicalAddress> AddressSpace::frame_for(u64 page_address, Permission need) {
  const auto found = containing(page_address);
  if (found == mappings_.end()) return std::nullopt;
  const auto &[start, mapping] = *found;
  // RISC-V has no page that can be written but not read.
  if ((mapping.permissions & (need == may_read ? may_read | may_write : need)) == 0)
    return std::nullopt;

  Frame &frame = pages_[page_address];
  if (!frame)
    frame = mapping.file ? mapping.file->page(mapping.offset + page_address - start, page_address)
                         : memory_.allocate(page_address);
  if (need == may_write && !mapping.shared && frame.use_count() > 1) {
    const Frame copy = memory_.allocate(page_address);
    std::memcpy(memory_.host(*copy), memory_.host(*frame), page_size);
    frame = copy;
    forget_translations();
  }
  return *frame;
}

template <Permission need, typename Copy>
void AddressSpace::for_lines(u64 address, u64 size, const Touch &touch, Copy copy) {
  for (u64 done = 0; done < size;) {
    PhysicalAddress physical{};
    if (!translate<need>(address + done, physical)) throw Errno::fault;
    const u64 count = std::min(size - done, line_size - (address + done) % line_size);
    copy(memory_.host(physical), done, count);
    if (touch) touch(line_of(physical));
    done += count;
  }
}

void AddressSpace::read(u64 address, std::span<u8> into, const Touch &touch) {
  for_lines<may_read>(address, into.size(), touch, [&](const u8 *guest, u64 done, u64 count) {
    std::memcpy(into.data() + done, guest, count);
  });
}

void AddressSpace::write(u64 address, std::span<const u8> from, const Touch &touch) {
  for_lines<may_write>(address, from.size(), touch, [&](u8 *guest, u64 done, u64 count) {
    std::memcpy(guest, from.data() + done, count);
  });
}

} // namespace leaklab
