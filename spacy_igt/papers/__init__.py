"""Reimplementations of published systems, one per subpackage."""
