// The files of resctrl, by their paths from its root, which is the current directory.
#ifndef CATALYST_RESCTRL_H
#define CATALYST_RESCTRL_H

#include <stdbool.h>

enum { TEXT_BYTES = 4096 };

// Without the last newline; empty if the file cannot be read.
char *resctrl_read(const char *folder, const char *name, char text[TEXT_BYTES]);
bool resctrl_write(const char *folder, const char *name, const char *line);
bool resctrl_make_group(const char *group);
bool resctrl_remove_group(const char *group);

#endif
