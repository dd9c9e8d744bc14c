#pragma once

#include "isa/hart.hpp"
#include "os/address_space.hpp"

namespace leaklab {

// Maps a static riscv64 ELF and its initial stack, and returns the state in which it starts.
// `arguments` begins with the program's name.
Hart load_program(const std::shared_ptr<Inode> &file, const std::vector<std::string> &arguments,
                  AddressSpace &space, Random &entropy);

} // namespace leaklab
