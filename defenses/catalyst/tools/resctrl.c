#define _GNU_SOURCE
#include "resctrl.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_in(const char *folder, const char *name, int flags) {
  char path[256];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return open(path, flags | O_CLOEXEC);
}

char *resctrl_read(const char *folder, const char *name, char text[TEXT_BYTES]) {
  const int file = open_in(folder, name, O_RDONLY);
  ssize_t size = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
  if (file >= 0) close(file);
  if (size > 0 && text[size - 1] == '\n') size--;
  text[size > 0 ? size : 0] = 0;
  return text;
}

// The kernel takes a command as one write, which ends in a newline.
bool resctrl_write(const char *folder, const char *name, const char *line) {
  char text[TEXT_BYTES + 1];
  const int size = snprintf(text, sizeof text, "%s\n", line);
  const int file = open_in(folder, name, O_WRONLY);
  if (file < 0) return false;
  const bool taken = write(file, text, size) == size;
  close(file);
  return taken;
}

bool resctrl_make_group(const char *group) { return mkdir(group, 0755) == 0; }
bool resctrl_remove_group(const char *group) { return rmdir(group) == 0; }
