#include "os/open_file.hpp"

#include <algorithm>
#include <cerrno>
#include <unistd.h>

#include "support/error.hpp"

namespace leaklab {
namespace {

constexpr u64 pipe_capacity = 65536;

class Device final : public OpenFile {
public:
  Device(u32 open_flags, bool empty, Random *entropy)
      : OpenFile(open_flags), empty_(empty), entropy_(entropy) {}
  std::optional<u64> read(std::span<u8> into) override {
    if (empty_) return 0;
    for (u8 &byte : into) byte = entropy_ != nullptr ? entropy_->next() : 0;
    return into.size();
  }
  std::optional<u64> write(std::span<const u8> from) override { return from.size(); }
  FileType type() const override { return type_device; }

private:
  bool empty_;
  Random *entropy_;
};

} // namespace

std::shared_ptr<OpenFile> open_device(const std::string &path, u32 flags, Random &entropy) {
  const bool random = path == "/dev/random" || path == "/dev/urandom";
  if (!random && path != "/dev/null" && path != "/dev/zero") return nullptr;
  return std::make_shared<Device>(flags, path == "/dev/null", random ? &entropy : nullptr);
}

std::optional<u64> InodeFile::read(std::span<u8> into) {
  if (inode->type == type_directory) throw Errno::is_directory;
  const u64 count = inode->read(position, into);
  position += count;
  return count;
}

std::optional<u64> InodeFile::write(std::span<const u8> from) {
  if ((flags & open_append) != 0) position = inode->size();
  inode->write(position, from);
  position += from.size();
  return from.size();
}

std::optional<u64> HostStream::read(std::span<u8> into) {
  // Short reads would let the host's scheduling into the cycle count, so only a terminal has them.
  u64 total = 0;
  while (total < into.size()) {
    const ssize_t count = ::read(descriptor_, into.data() + total, into.size() - total);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    total += count;
    if (isatty(descriptor_) != 0) break;
  }
  return total;
}

std::optional<u64> HostStream::write(std::span<const u8> from) {
  for (u64 total = 0; total < from.size();) {
    const ssize_t count = ::write(descriptor_, from.data() + total, from.size() - total);
    if (count < 0 && errno != EINTR)
      throw RunFailed("cannot write the guest's output: " + std::generic_category().message(errno));
    total += std::max<ssize_t>(count, 0);
  }
  return from.size();
}

bool PipeEnd::would_block(bool writing) const {
  return pipe_->open_ends == 2 &&
         (writing ? pipe_->bytes.size() >= pipe_capacity : pipe_->bytes.empty());
}

std::optional<u64> PipeEnd::read(std::span<u8> into) {
  if (!into.empty() && would_block(false)) return std::nullopt;
  const auto count = static_cast<i64>(std::min(into.size(), pipe_->bytes.size()));
  std::copy_n(pipe_->bytes.begin(), count, into.begin());
  pipe_->bytes.erase(pipe_->bytes.begin(), pipe_->bytes.begin() + count);
  return count;
}

// A write that starts is taken whole, even past the capacity, so none is ever split.
std::optional<u64> PipeEnd::write(std::span<const u8> from) {
  if (pipe_->open_ends < 2) throw Errno::broken_pipe;
  if (would_block(true)) return std::nullopt;
  pipe_->bytes.insert(pipe_->bytes.end(), from.begin(), from.end());
  return from.size();
}

} // namespace leaklab
