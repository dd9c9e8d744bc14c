// Linked in with --wrap, this sends each change to resctrl through the stand-in's rules.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool ask(const char *action, const char *folder, const char *name, const char *line) {
  char command[512];
  snprintf(command, sizeof command, "$STAND_IN %s %s/%s '%s'", action, folder, name, line);
  return system(command) == 0;
}

bool __wrap_resctrl_write(const char *folder, const char *name, const char *line) {
  return ask("write", folder, name, line);
}
bool __wrap_resctrl_make_group(const char *group) { return ask("mkdir", ".", group, ""); }
bool __wrap_resctrl_remove_group(const char *group) { return ask("rmdir", ".", group, ""); }
