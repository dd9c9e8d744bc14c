#include "cores/out_of_order/fetch.hpp"

namespace leaklab {

// An instruction that lies in two lines is fetched once the second has come, which fetch then
// holds.
bool Pipeline::request_at_boundary(Timeline &timeline, u64 pc, Translation &space, Cycle &at) {
  Cycle asked = std::exchange(at, 0);
  if (timeline.line == both_lines + pc) return true;
  if (are_both_lines(timeline.line)) {
    const u64 second = timeline.line - both_lines + 2;
    timeline.line = second % page_size != 0 ? second >> line_bits : no_line;
    if (PhysicalAddress physical{};
        timeline.line == no_line && space.translate<may_execute>(second, physical))
      timeline.page = guest_.page(second, space), timeline.line = second >> line_bits;
  }
  if (pc >> line_bits != timeline.line) {
    if (!request_line(timeline, pc, space, asked)) return false;
    at = asked++;
  }
  if (!is_last_in_line(pc) || asked >= timeline.end) return true;
  Instruction *const page = timeline.page;
  const Instruction *in = guest_.instruction(pc, page, space);
  if (in == nullptr || in->length == 2) return true;
  if (!request_line(timeline, pc + 2, space, asked)) return false;
  at = asked, timeline.page = page, timeline.line = both_lines + pc;
  return true;
}

} // namespace leaklab
