import argparse
from pathlib import Path

from anonymization.engine.tagger import fetch

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Fill a folder for ALLONYM_MODEL_DIR.")
    parser.add_argument("folder", type=Path)
    fetch(parser.parse_args().folder)
