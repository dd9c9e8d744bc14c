---
dependencies: [leaklab]
