"""CART, forests and boosting in NumPy (lessons 01 to 05)."""
