# Debian replaces a package's version at each security update, so a pin would soon fail to install.
ignored: [DL3008]
