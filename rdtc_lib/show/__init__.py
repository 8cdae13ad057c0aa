"""Pictures and widgets. They know `Tree` and `Path`, and never torch."""
