// The table, the pacer and the choice of cores, on made-up clocks and machines.
#define _GNU_SOURCE
#include "cores.h"
#include "harness.h"
#include "loader.h"
#include "pacer.h"

static _Alignas(64) unsigned char region[64 * 5000];

static void the_table_holds_every_line_equally_often(void) {
  const size_t shapes[][3] = {
      {0, 1024, 16}, {60, 1024, 17}, {63, 2, 2}, {5, 1, 1}, {0, sizeof region, 5000}};
  for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
    const unsigned char *base = region + shapes[shape][0];
    const size_t size = shapes[shape][1], lines = shapes[shape][2];
    gt_loader loader;
    EXPECT(gt_loader_init(&loader, base, size, GT_SOURCE_TABLE) == GT_OK);
    size_t hits[5000] = {0};
    for (size_t entry = 0; entry < loader.entries; entry++) {
      EXPECT(loader.table[entry] >= base && loader.table[entry] < base + size);
      hits[(loader.table[entry] - region) / 64]++;
    }
    for (size_t line = 0; line < lines; line++) EXPECT(hits[line] * lines == loader.entries);
    gt_loader_release(&loader);
  }
}

static void two_tables_agree_only_by_chance(void) {
  gt_loader one, two;
  EXPECT(gt_loader_init(&one, region, 1024, GT_SOURCE_TABLE) == GT_OK);
  EXPECT(gt_loader_init(&two, region, 1024, GT_SOURCE_TABLE) == GT_OK);
  size_t same = 0;
  for (size_t entry = 0; entry < one.entries; entry++) same += one.table[entry] == two.table[entry];
  EXPECT(same > one.entries / 64 && same < one.entries / 8); // 1 in 16, and 8 deviations either way
}

static void every_window_gets_its_share_of_the_rate(void) {
  for (uint64_t rate = 100000; rate <= 10000000000; rate *= 10) {
    gt_pacer pacer = gt_pacer_start(rate, 0);
    uint64_t now = 0;
    for (int window = 0; window < 100; window++) {
      uint64_t loads = 0;
      for (int step = 0; step < 800; step++) loads += gt_pacer_take(&pacer, now += 25, 2048);
      EXPECT(loads == rate / 50000); // a window is 20 microseconds
    }
  }
}

static void time_off_the_core_is_not_made_up_in_a_burst(void) {
  gt_pacer pacer = gt_pacer_start(1000000, 0);
  EXPECT(gt_pacer_take(&pacer, UINT64_C(1) << 62, 2048) == 11);
  EXPECT(gt_pacer_take(&pacer, UINT64_C(1) << 62, 2048) == 0);
  EXPECT(gt_pacer_idle_ns(&pacer) == 1000);
  pacer = gt_pacer_start(UINT64_MAX, 0);
  EXPECT(gt_pacer_take(&pacer, UINT64_C(1) << 62, 2048) == 2048);
}

static cpu_set_t mask(unsigned bits) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (int core = 0; core < 8; core++)
    if (bits >> core & 1) CPU_SET(core, &set);
  return set;
}

// The core that a real-time ghost gets, or the error.
static int place(unsigned caller, unsigned process, unsigned held, int current, int core) {
  const gt_cores cores = {mask(caller), mask(process), mask(held), mask(held), current};
  const GT_options options = {.realtime = true, .core = core};
  gt_placement placement;
  const int error = gt_place(&cores, &options, &placement);
  return error == GT_OK ? placement.core : error;
}

static void real_time_spares_the_lowest_core_and_the_callers_last(void) {
  EXPECT(place(0xf, 0xf, 0x0, 0, GT_ANY_CORE) == 3);
  EXPECT(place(0xf, 0xf, 0x0, 3, GT_ANY_CORE) == 2);
  EXPECT(place(0xf, 0xf, 0xc, 1, GT_ANY_CORE) == 1);
  EXPECT(place(0xf, 0xf, 0xe, 0, GT_ANY_CORE) == GT_ERROR_LAST_CORE);
  EXPECT(place(0xc, 0xc, 0x0, 3, 2) == GT_ERROR_LAST_CORE);
  EXPECT(place(0x2, 0x3, 0x0, 1, GT_ANY_CORE) == GT_ERROR_LAST_CORE);
  EXPECT(place(0x1, 0x1, 0x0, 0, 1) == 1);
  EXPECT(place(0xf, 0xf, 0x8, 0, 3) == GT_ERROR_CORE);
}

static void normal_priority_steps_off_a_pinned_callers_core(void) {
  const gt_cores cores = {.caller = mask(0x2), .process = mask(0xf), .current = 1};
  const GT_options options = GT_default_options();
  const cpu_set_t others = mask(0xd);
  gt_placement placement;
  EXPECT(gt_place(&cores, &options, &placement) == GT_OK && CPU_EQUAL(&placement.mask, &others));
}

MAIN(CASE(the_table_holds_every_line_equally_often), CASE(two_tables_agree_only_by_chance),
     CASE(every_window_gets_its_share_of_the_rate),
     CASE(time_off_the_core_is_not_made_up_in_a_burst),
     CASE(real_time_spares_the_lowest_core_and_the_callers_last),
     CASE(normal_priority_steps_off_a_pinned_callers_core))
