#pragma once

#include <map>
#include <string>

#include "support/types.hpp"

namespace leaklab {

// Event counts by name. Each part keeps plain integers while it runs and adds them here when asked.
using Counters = std::map<std::string, u64>;

} // namespace leaklab
