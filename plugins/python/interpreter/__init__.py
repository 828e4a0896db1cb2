"""Running scripts, and the `compute` steps of skills."""
