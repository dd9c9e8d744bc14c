"""Measurements that were taken elsewhere."""
