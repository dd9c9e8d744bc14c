---
dependencies: [account]
