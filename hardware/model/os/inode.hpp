#pragma once

#include <map>
#include <span>
#include <string>

#include "memory/physical_memory.hpp"
#include "os/linux.hpp"

namespace leaklab {

// A file of the guest. It lives in the model's memory, and no change reaches the host.
class Inode {
public:
  explicit Inode(PhysicalMemory &memory, FileType kind = type_regular)
      : type(kind), memory_(memory) {}
  static std::shared_ptr<Inode> copy_of(const std::string &host_path, PhysicalMemory &memory);

  u64 read(u64 offset, std::span<u8> into) const;
  void write(u64 offset, std::span<const u8> from);
  void resize(u64 size);
  u64 size() const { return bytes_.size(); }

  // The page cache: every process that maps this page of the file gets the same frame.
  Frame page(u64 offset, u64 virtual_address);

  const FileType type;

private:
  PhysicalMemory &memory_;
  std::vector<u8> bytes_;
  std::map<u64, Frame> pages_; // Where a page is here, it is newer than `bytes_`.
};

// The paths that one launched program, and its children, can see.
using FileTree = std::map<std::string, std::shared_ptr<Inode>>;

std::string absolute_path(const std::string &directory, const std::string &path);
std::string parent_path(const std::string &path);

} // namespace leaklab
