#include "os/inode.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.hpp"

namespace leaklab {
namespace {

// Calls `visit(frame offset, span offset, length)` for each cached page that a range overlaps.
template <typename Visit>
void for_cached(const std::map<u64, Frame> &pages, u64 offset, u64 size, Visit visit) {
  for (auto page = pages.lower_bound(page_floor(offset));
       page != pages.end() && page->first < offset + size; ++page) {
    const u64 start = std::max(offset, page->first);
    visit(*page->second + (start - page->first), start - offset,
          std::min(offset + size, page->first + page_size) - start);
  }
}

} // namespace

std::shared_ptr<Inode> Inode::copy_of(const std::string &host_path, PhysicalMemory &memory) {
  std::error_code error;
  const u64 size = std::filesystem::file_size(host_path, error);
  if (error) throw BadInput("cannot read " + host_path + ": " + error.message());
  if (size > memory.size()) throw BadInput(host_path + " is larger than the machine's memory");
  auto inode = std::make_shared<Inode>(memory);
  inode->bytes_.resize(size);
  std::ifstream file(host_path, std::ios::binary);
  if (!file.read(reinterpret_cast<char *>(inode->bytes_.data()), static_cast<i64>(size)))
    throw BadInput("cannot read " + host_path);
  return inode;
}

u64 Inode::read(u64 offset, std::span<u8> into) const {
  if (offset >= size()) return 0;
  const u64 count = std::min<u64>(into.size(), size() - offset);
  std::copy_n(&bytes_[offset], count, into.data());
  for_cached(pages_, offset, count, [&](PhysicalAddress frame, u64 at, u64 length) {
    std::memcpy(into.data() + at, memory_.host(frame), length);
  });
  return count;
}

void Inode::write(u64 offset, std::span<const u8> from) {
  if (from.empty()) return;
  if (offset > memory_.size()) throw Errno::too_big;
  if (offset + from.size() > size()) resize(offset + from.size());
  std::copy(from.begin(), from.end(), &bytes_[offset]);
  for_cached(pages_, offset, from.size(), [&](PhysicalAddress frame, u64 at, u64 length) {
    std::memcpy(memory_.host(frame), from.data() + at, length);
  });
}

void Inode::resize(u64 new_size) {
  if (new_size > memory_.size()) throw Errno::too_big;
  if (new_size < size())
    for_cached(pages_, new_size, size() - new_size, [&](PhysicalAddress frame, u64, u64 length) {
      std::memset(memory_.host(frame), 0, length);
    });
  bytes_.resize(new_size);
}

Frame Inode::page(u64 offset, u64 virtual_address) {
  if (const auto cached = pages_.find(offset); cached != pages_.end()) return cached->second;
  const Frame frame = memory_.allocate(virtual_address);
  read(offset, {memory_.host(*frame), page_size});
  return pages_[offset] = frame;
}

std::string absolute_path(const std::string &directory, const std::string &path) {
  std::string normal = (std::filesystem::path(directory) / path).lexically_normal();
  while (normal.size() > 1 && normal.back() == '/') normal.pop_back();
  return normal;
}

std::string parent_path(const std::string &path) { return absolute_path(path, ".."); }

} // namespace leaklab
