"""RDTC: its two networks, their training, and distilling them into a `Tree`."""
