"""Serial float64 twins of the kernels, written straight from the equations."""
