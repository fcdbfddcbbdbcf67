"""McMillan-Major (2020): a CRF on the source line, one on the translation, and rules over both."""
