#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

#include "support/types.hpp"

namespace leaklab {

// The job or a program file is unusable; nothing has run.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The guest did something that the model cannot carry on from.
struct RunFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string hex(u64 value) {
  std::ostringstream text;
  text << "0x" << std::hex << value;
  return text.str();
}

} // namespace leaklab
