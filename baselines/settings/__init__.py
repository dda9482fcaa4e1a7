"""What a run is told: validated settings, presets, and the wording of errors."""
