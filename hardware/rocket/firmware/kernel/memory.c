// Sv39 address spaces.
#include "kernel.h"

enum { VALID = 1, USER_ACCESSED_DIRTY = 0xd0, ENTRIES = 512, SHARED_BIT = 1 << 8 };

static uint64_t next_free;

void *memcpy(void *to, const void *from, size_t size) {
  size_t done = 0;
  if (((uintptr_t)to | (uintptr_t)from) % 8 == 0)
    for (; done + 8 <= size; done += 8)
      *(volatile uint64_t *)((char *)to + done) = *(const uint64_t *)((const char *)from + done);
  for (; done < size; done++) ((volatile char *)to)[done] = ((const char *)from)[done];
  return to;
}

void *new_page(void) {
  if (next_free == 0) next_free = BOOT->free_start;
  if (next_free >= BOOT->free_end) fail(1, "out of memory, which ends at", BOOT->free_end);
  volatile uint64_t *page = (uint64_t *)next_free;
  next_free += PAGE;
  for (int i = 0; i < ENTRIES && !BOOT->memory_is_zero; i++) page[i] = 0;
  return (void *)page;
}

INLINE uint64_t *target_of(uint64_t entry) { return (uint64_t *)(entry >> 10 << 12); }
INLINE uint64_t entry_for(const void *page, uint64_t bits) { return (uint64_t)page >> 2 | bits; }

static uint64_t *find_entry(uint64_t *table, uint64_t address, bool make) {
  if (address >= USER_TOP) return NULL;
  for (int shift = 30; shift > 12; shift -= 9) {
    uint64_t *entry = &table[(address >> shift) % ENTRIES];
    if (*entry == 0 && !make) return NULL;
    if (*entry == 0) *entry = entry_for(new_page(), VALID);
    table = target_of(*entry);
  }
  return &table[address / PAGE % ENTRIES];
}

void map_range(struct process *process, struct boot_range range) {
  const uint64_t bits = VALID | USER_ACCESSED_DIRTY | (range.rights & 7) << 1 | READ << 1 |
                        (range.rights & SHARED ? SHARED_BIT : 0);
  for (uint64_t at = 0; at < range.size; at += PAGE) {
    uint64_t *entry = find_entry(process->page_table, range.address + at, true);
    if (entry == NULL) fail(1, "cannot map", range.address + at);
    *entry = entry_for(range.physical != 0 ? (void *)(range.physical + at) : new_page(), bits);
  }
  __asm__ volatile("sfence.vma" ::: "memory");
}

void unmap_range(uint64_t address, uint64_t size) {
  for (uint64_t at = 0; at < size; at += PAGE) {
    uint64_t *entry = find_entry(current->page_table, address + at, false);
    if (entry != NULL) *entry = 0;
  }
  __asm__ volatile("sfence.vma" ::: "memory");
}

static uint64_t *copy_table(const uint64_t *from, int level) {
  uint64_t *to = new_page();
  for (int i = 0; i < ENTRIES; i++) {
    const uint64_t entry = from[i], bits = entry % 1024;
    if (entry == 0) continue;
    if (level > 0)
      to[i] = entry_for(copy_table(target_of(entry), level - 1), bits);
    else if ((bits & WRITE << 1) != 0 && (bits & SHARED_BIT) == 0)
      to[i] = entry_for(memcpy(new_page(), target_of(entry), PAGE), bits);
    else
      to[i] = entry;
  }
  return to;
}

void copy_space(struct process *to) { to->page_table = copy_table(current->page_table, 2); }

bool grow_stack(uint64_t address) {
  if (address < USER_TOP - STACK_BYTES || address >= USER_TOP) return false;
  map_range(current, (struct boot_range){address & -PAGE, PAGE, 0, READ | WRITE});
  return true;
}

uint8_t *user_byte(uint64_t address, int right) {
  const uint64_t *entry = find_entry(current->page_table, address, false);
  if (entry == NULL || *entry == 0) return grow_stack(address) ? user_byte(address, right) : NULL;
  return (*entry & right << 1) != 0 ? (uint8_t *)target_of(*entry) + address % PAGE : NULL;
}

// With WRITE it copies to the process, and with READ from it.
bool copy_user(uint64_t address, void *bytes, size_t size, int right) {
  for (size_t done = 0, part; done < size; done += part) {
    uint8_t *user = user_byte(address + done, right), *own = (uint8_t *)bytes + done;
    if (user == NULL) return false;
    part = PAGE - (address + done) % PAGE;
    if (part > size - done) part = size - done;
    memcpy(right == WRITE ? user : own, right == WRITE ? own : user, part);
  }
  return true;
}
