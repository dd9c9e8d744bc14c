// Calls that name a file. Every path is looked up in the guest's own tree.

#include <algorithm>
#include <cstring>

#include "os/syscalls/call.hpp"

namespace leaklab {
namespace {

constexpr int current_directory = -100;

// The path in argument `index`, relative to the directory in the argument before it.
std::string path_at(Call &call, unsigned index) {
  const std::string path = call.string(index);
  if (path.empty()) throw Errno::no_entry;
  if (path[0] == '/' || call.integer(index - 1) == current_directory)
    return absolute_path(call.process.directory, path);
  return absolute_path(call.inode_file(index - 1, Errno::not_directory).path, path);
}

std::shared_ptr<Inode> existing(Call &call, const std::string &path) {
  const auto found = call.process.files->find(path);
  if (found == call.process.files->end()) throw Errno::no_entry;
  return found->second;
}

void create(Call &call, const std::string &path, std::shared_ptr<Inode> inode) {
  if (existing(call, parent_path(path))->type != type_directory) throw Errno::not_directory;
  (*call.process.files)[path] = std::move(inode);
}

std::vector<std::string> children(Call &call, const std::string &directory) {
  std::vector<std::string> paths;
  for (const auto &[path, inode] : *call.process.files)
    if (path != "/" && parent_path(path) == directory) paths.push_back(path);
  return paths;
}

i64 openat(Call &call) {
  const std::string path = path_at(call, 1);
  const auto flags = static_cast<u32>(call[2]);
  if (auto device = open_device(path, flags, call.kernel.entropy)) return call.install(device);
  const auto fresh = [&] { return std::make_shared<Inode>(call.kernel.memory); };
  if ((flags & open_unnamed) != 0)
    return call.install(std::make_shared<InodeFile>(fresh(), "", flags));
  if ((flags & open_create) != 0) {
    if (!call.process.files->contains(path))
      create(call, path, fresh());
    else if ((flags & open_exclusive) != 0)
      throw Errno::exists;
  }
  const auto inode = existing(call, path);
  const bool directory = inode->type == type_directory;
  if (directory && (flags & open_access) != open_read_only) throw Errno::is_directory;
  if (!directory && (flags & open_directory) != 0) throw Errno::not_directory;
  if ((flags & open_truncate) != 0) inode->resize(0);
  return call.install(std::make_shared<InodeFile>(inode, path, flags));
}

i64 put_stat(Call &call, u64 address, FileType type, u64 size) {
  std::array<u64, 16> stat{};
  stat[1] = 1;                          // st_ino
  stat[2] = u64{1} << 32 | type | 0755; // st_nlink, st_mode
  stat[6] = size;                       // st_size
  stat[7] = page_size;                  // st_blksize
  stat[8] = (size + 511) / 512;         // st_blocks
  return call.put(address, stat);
}

i64 stat_descriptor(Call &call, u64 address) {
  const auto *file = dynamic_cast<InodeFile *>(&call.file(0));
  return put_stat(call, address, call.file(0).type(), file != nullptr ? file->inode->size() : 0);
}

i64 newfstatat(Call &call) {
  if (call.string(1).empty()) return stat_descriptor(call, call[2]);
  const auto inode = existing(call, path_at(call, 1));
  return put_stat(call, call[2], inode->type, inode->size());
}

i64 faccessat(Call &call) {
  existing(call, path_at(call, 1));
  return 0;
}

i64 readlinkat(Call &call) {
  const std::string path = path_at(call, 1);
  if (path != "/proc/self/exe") {
    existing(call, path);
    throw Errno::invalid;
  }
  const std::string program = absolute_path("/", call.process.name);
  const u64 size = std::min<u64>(program.size(), call[3]);
  call.copy_out(call[2], {reinterpret_cast<const u8 *>(program.data()), size});
  return static_cast<i64>(size);
}

i64 mkdirat(Call &call) {
  const std::string path = path_at(call, 1);
  if (call.process.files->contains(path)) throw Errno::exists;
  create(call, path, std::make_shared<Inode>(call.kernel.memory, type_directory));
  return 0;
}

i64 unlinkat(Call &call) {
  const std::string path = path_at(call, 1);
  const bool directory = existing(call, path)->type == type_directory;
  if (directory != (call[2] != 0)) throw directory ? Errno::is_directory : Errno::not_directory;
  if (directory && !children(call, path).empty()) throw Errno::not_empty;
  call.process.files->erase(path);
  return 0;
}

i64 renameat2(Call &call) {
  const std::string from = path_at(call, 1);
  const std::string to = path_at(call, 3);
  if (!children(call, from).empty()) call.unsupported("use of rename, on a directory with files,");
  create(call, to, existing(call, from));
  if (from != to) call.process.files->erase(from);
  return 0;
}

i64 chdir(Call &call) {
  const std::string path = absolute_path(call.process.directory, call.string(0));
  if (existing(call, path)->type != type_directory) throw Errno::not_directory;
  call.process.directory = path;
  return 0;
}

i64 getcwd(Call &call) {
  const std::string &path = call.process.directory;
  if (path.size() >= call[1]) throw Errno::range;
  call.copy_out(call[0], {reinterpret_cast<const u8 *>(path.c_str()), path.size() + 1});
  return static_cast<i64>(path.size() + 1);
}

// One entry for each call, which a reader cannot tell from a small buffer.
i64 getdents64(Call &call) {
  struct Entry {
    u64 inode, next;
    u16 size;
    u8 type;
    std::array<char, 261> name;
  };
  InodeFile &directory = call.inode_file(0, Errno::not_directory);
  const std::vector<std::string> paths = children(call, directory.path);
  if (directory.position >= paths.size()) return 0;
  if (call[2] < sizeof(Entry)) throw Errno::invalid;
  const std::string &path = paths[directory.position++];
  Entry entry{
      1, directory.position, sizeof(Entry), static_cast<u8>(existing(call, path)->type >> 12), {}};
  path.copy(entry.name.data(), 255, path.rfind('/') + 1);
  call.put(call[1], entry);
  return sizeof entry;
}

[[maybe_unused]] const bool registered = register_calls({
    {17, getcwd},
    {34, mkdirat},
    {35, unlinkat},
    {48, faccessat},
    {49, chdir},
    {52, always<0>}, // fchmod
    {53, faccessat}, // fchmodat
    {56, openat},
    {61, getdents64},
    {78, readlinkat},
    {79, newfstatat},
    {80, [](Call &call) { return stat_descriptor(call, call[1]); }},
    {88, always<0>},    // utimensat
    {166, always<022>}, // umask
    {276, renameat2},
    {291, refuse<Errno::not_implemented>}, // statx; C libraries fall back
    {439, faccessat},
});

} // namespace
} // namespace leaklab
