#include "defenses/catalyst/catalyst.hpp"

namespace leaklab {

[[maybe_unused]] static const bool registered =
    register_system_defense<Catalyst<Monitor>>("catalyst");

} // namespace leaklab
