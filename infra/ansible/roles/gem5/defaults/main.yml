---
# On the controller: your own RISC-V gem5, built for the machine's distribution.
gem5_binary: ""
# The libraries that it is linked against.
gem5_packages: [libpython3-dev, zlib1g, libpng16-16]
