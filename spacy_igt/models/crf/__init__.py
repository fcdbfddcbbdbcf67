"""A linear-chain CRF over hashed features, in which each position has its own candidates."""
