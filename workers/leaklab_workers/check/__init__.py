"""`leaklab check`: secret-dependent addresses and branches in a native program."""
