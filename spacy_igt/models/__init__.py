"""Statistical models over strings and arrays, independent of spaCy Docs and corpus files."""
