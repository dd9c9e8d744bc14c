"""verify.py RELEASE: succeeds if that kernel runs, and turns the prefetcher off on request."""

import ctypes
import os
import sys

PR_SET_PREFENCE = 0x50464E53

if os.uname().release != sys.argv[1]:
    print(f"{sys.argv[1]} did not boot")
    sys.exit(1)
libc = ctypes.CDLL(None, use_errno=True)
if libc.prctl(PR_SET_PREFENCE, *map(ctypes.c_ulong, (1, 0, 0, 0))) != 0:
    print(f"{sys.argv[1]} refuses the flag on this processor: {os.strerror(ctypes.get_errno())}")
    sys.exit(1)
