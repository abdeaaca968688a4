"""From each kind of file to an order, and back."""
