"""How the bundled tagger is made. Run `python -m anonymization.training --help`."""
