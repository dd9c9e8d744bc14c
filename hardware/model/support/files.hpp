#pragma once

#include <fstream>
#include <sstream>

#include "support/error.hpp"

namespace leaklab {

inline std::string read_file(const std::string &path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

} // namespace leaklab
