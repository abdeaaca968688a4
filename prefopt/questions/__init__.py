"""Every question, each in a folder of its own, and what they share. `registry` lists them."""
