---
# For PostgreSQL, Redis and the API. None of them encrypts, so keep this on a private network.
server_listen: 127.0.0.1
server_port: 8000
# Whose workers may reach the database, such as [192.0.2.0/24].
server_worker_networks: []
