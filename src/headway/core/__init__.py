"""From per-frame evidence to readings. NumPy only; time is an argument, never read."""
