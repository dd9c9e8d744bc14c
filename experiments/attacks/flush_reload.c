/* Flush+Reload (Yarom and Falkner, 2014): a line that the victim used loads quickly. */
#define MEASURE leaklab_timed_load
#include "shared_table.h"
