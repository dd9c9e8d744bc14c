#include <sys/prctl.h>

int main(void) { return prctl(PR_GET_DUMPABLE); }
