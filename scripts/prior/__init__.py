"""The steps of make_prior.py."""
