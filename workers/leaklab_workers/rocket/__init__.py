"""Rocket Chip with FaSe: what the `rocket` and `fpga` targets share."""
