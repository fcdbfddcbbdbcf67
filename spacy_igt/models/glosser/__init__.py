"""The default glosser: a CRF over each morpheme's own candidate glosses."""
