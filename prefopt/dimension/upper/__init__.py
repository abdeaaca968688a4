"""Finding realizers with few extensions."""
