/* Shortest paths from one node of a dense graph. */
#include "embedded.h"

enum { NODES = 56 };

static uint32_t round_of_work(void) {
  static uint32_t length[NODES][NODES];
  uint32_t distance[NODES], before[NODES] = {0}, total = 0;
  uint8_t done[NODES] = {0};
  for (int i = 0; length[NODES - 1][NODES - 1] == 0; i++)
    length[i / NODES][i % NODES] = 1 + draw() % 99;
  const uint32_t source = draw() % NODES;
  for (uint32_t node = 0; node < NODES; node++) distance[node] = node == source ? 0 : UINT32_MAX;

  for (int step = 0; step < NODES; step++) {
    int nearest = -1;
    for (int node = 0; node < NODES; node++)
      if (!done[node] && (nearest < 0 || distance[node] < distance[nearest])) nearest = node;
    if (nearest < 0) break;
    done[nearest] = 1;
    for (int node = 0; node < NODES; node++)
      if (distance[nearest] + length[nearest][node] < distance[node]) {
        distance[node] = distance[nearest] + length[nearest][node];
        before[node] = nearest;
      }
  }
  /* Each distance is that of a path, and no edge gives a shorter one. */
  for (uint32_t to = 0; to < NODES; total += distance[to++]) {
    CHECK(to == source || distance[to] == distance[before[to]] + length[before[to]][to]);
    for (int from = 0; from < NODES; from++)
      CHECK(distance[to] <= distance[from] + length[from][to]);
  }
  return total;
}
