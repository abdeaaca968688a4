"""Every question that an input allows, answered as records that JSON can hold."""
