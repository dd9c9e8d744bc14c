"""What is behind `leaklab up`: it starts the services, restarts them, and stops them."""
