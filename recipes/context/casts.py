"""Simulated lights, as linear sRGB relative to daylight. No channel exceeds 1, so nothing clips."""

# The temperatures are those of black bodies.
CASTS = {
    "3000 K": (1.0, 0.507, 0.155),
    "4000 K": (1.0, 0.692, 0.38),
    "5000 K": (1.0, 0.84, 0.633),
    "9000 K": (0.67, 0.779, 1.0),
    "green": (0.75, 1.0, 0.75),
    "magenta": (1.0, 0.75, 1.0),
}
