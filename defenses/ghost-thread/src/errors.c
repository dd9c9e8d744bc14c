#include "ghost_thread.h"

const char *GT_strerror(int error) {
  switch (error) {
  case GT_ERROR_ARGUMENT: return "an argument is out of range; start from GT_default_options()";
  case GT_ERROR_REGION: return "bad region; give between 1 byte and 64 MiB of readable memory";
  case GT_ERROR_ID: return "unknown id; use one that GT_add returned and GT_stop has not ended";
  case GT_ERROR_PRIORITY:
    return "real-time priority was refused; grant CAP_SYS_NICE or an RLIMIT_RTPRIO of 1, "
           "or ask for normal priority";
  case GT_ERROR_LAST_CORE:
    return "real time may take neither the process's lowest core nor the caller's last one; "
           "allow another core, or ask for normal priority";
  case GT_ERROR_CORE:
    return "that core does not exist, is forbidden, or would be shared with a real-time ghost; "
           "choose another, or GT_ANY_CORE";
  case GT_ERROR_UNSUPPORTED: return "this CPU has no RDRAND; use GT_SOURCE_TABLE";
  case GT_ERROR_RESOURCES:
    return "out of ghost slots, threads, memory or entropy; stop a ghost or raise the limits";
  default: return error >= 0 ? "no error" : "not a Ghost Thread error code";
  }
}
