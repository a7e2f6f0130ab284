"""Words of medicine and computing. They look like names, and the corpora have few of them."""

from pathlib import Path

import numpy as np

from anonymization.training.lexicon import ENGLISH, GERMAN, Traits, read_vectors

# A topic's words are those whose vectors lie nearest to its seeds.
SEEDS = {
    "medical-en": "stenosis carcinoma tachycardia hepatic biopsy heparin edema femur lesion",
    "medical-de": "Stenose Karzinom Tachykardie Biopsie Heparin Ödem Femur Sonographie distal",
    "medicalshort": "MRT EKG CRP COPD HWS KHK TSH NSAR BMI",
    "techname": "PostgreSQL Nginx Django Maven Redis OpenSSL jQuery Debian LDAP",
}
SIZES = {"medical-en": 6000, "medical-de": 9000, "medicalshort": 500, "techname": 1500}

Topics = dict[str, list[str]]


def build_topics(traits: Traits, english: Path, german: Path) -> Topics:
    topics = {}
    for folder, names in ((english, ["medical-en"]), (german, list(SEEDS)[1:])):
        rows, table = read_vectors(folder)
        lengths = np.linalg.norm(table, axis=1) + 1e-9
        for name in names:
            seeds = [rows[seed] for seed in SEEDS[name].split() if seed in rows]
            nearness = (table @ (table[seeds] / lengths[seeds, None]).mean(0) / lengths).tolist()
            words = [word for word in rows if _fits(word, name, traits)]
            topics[name] = sorted(words, key=lambda word: -nearness[rows[word]])[: SIZES[name]]
    return topics


def _fits(word: str, topic: str, traits: Traits) -> bool:
    row = traits.get(word.lower())
    if row is None or max(row[first + kind] for first in (ENGLISH, GERMAN) for kind in (2, 4)) > 4:
        return False
    if topic == "medicalshort":
        return word.isupper() and 2 <= len(word) <= 5
    if topic == "techname":
        return not word.islower() and max(row[ENGLISH + 3], row[GERMAN + 3]) < 10
    return len(word) > 3 and (word.islower() or topic == "medical-de")
