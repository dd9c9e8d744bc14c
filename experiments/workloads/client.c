/* An honest client, which stands in the attacker's place when a defence's cost is measured. It
 * emits the time that all its requests took, after one that warms the victim up. */
#include "leaklab_attack.h"

int main(int argc, char **argv) {
  (void)argc;
  const struct leaklab_client client = leaklab_connect(argv);
  leaklab_next_input(client);
  leaklab_call_victim(client);

  const uint64_t start = leaklab_timer();
  for (uint64_t request = 1; request < client.samples; request++) {
    leaklab_next_input(client);
    leaklab_call_victim(client);
  }
  const uint64_t elapsed = leaklab_timer() - start;
  leaklab_emit(&elapsed, sizeof elapsed);
  return 0;
}
