"""Active learning: suggesting what to annotate next."""
