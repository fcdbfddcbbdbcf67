"""The training configs, installed as spacy_igt.configs."""
