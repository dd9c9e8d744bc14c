#pragma once

#include "os/kernel.hpp"

namespace leaklab {

// Sends the trace in the file `replay` through the machine's caches, with no program. A step is a
// verb and three hexadecimal numbers:
//   ways CLASS FIRST END        CAT's ways for a class of service
//   class CORE CLASS 0          the core's class from now on
//   load CORE ADDRESS LINES
//   flush CORE ADDRESS LINES
//   flush-all CORE 0 0
//   expect 0 ADDRESS LINES      counts those lines as `lines_expected`, and those of them that are
//                               not in the LLC as `lines_absent`
//   end STEPS 0 0               the last; with the number of steps before it, so that none is lost
Outcome run_replay(const Settings &job);

} // namespace leaklab
