/* The functions that follow are crypto code: `leaklab trace` and Cassandra cover their section. */
#pragma clang section text = "crypto"
