"""Word lists that the corpora are short of: firms, and terms of medicine and computing."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from anonymization.engine.tagger.lexicon import TRAITS
from anonymization.training.lexicon import ENGLISH, GERMAN, Traits, read_vectors


class Topic(NamedTuple):
    """The words whose vectors lie nearest to the seeds. Topics of one name add up."""

    name: str
    vectors: int
    size: int
    seeds: str


TOPICS = (
    Topic("medical-en", ENGLISH, 6000, "stenosis carcinoma tachycardia biopsy heparin edema femur"),
    Topic("medical-de", GERMAN, 9000, "Stenose Karzinom Biopsie Heparin Ödem Femur Sonographie"),
    Topic("medical-de", GERMAN, 1500, "distal axillär ventral maligne palpabel unauffällig"),
    Topic("medical-de", GERMAN, 800, "Ibuprofen Metformin Ramipril Voltaren Cortison Cisplatin"),
    Topic("medicalshort", GERMAN, 500, "MRT EKG CRP COPD HWS KHK TSH NSAR BMI"),
    Topic("techname", GERMAN, 1500, "PostgreSQL Nginx Django Maven Redis OpenSSL jQuery Debian"),
    Topic("firmname", GERMAN, 900, "Nestlé Unilever Novartis BASF Danone Holcim Alstom Pfizer"),
    Topic("firmname", GERMAN, 300, "Commerzbank UBS Barclays Unicredit Citigroup Postbank AXA"),
    Topic("firmname", GERMAN, 300, "Lidl Rewe Migros Ikea Zalando Swisscom Vodafone Ryanair"),
    Topic("firmname", GERMAN, 300, "Toshiba Lenovo Philips Bosch Cisco Toyota Renault Miele"),
    Topic("firmname", GERMAN, 200, "Handelsblatt NZZ FAZ Reuters CNN Tagesspiegel ORF Guardian"),
    Topic("firmname", GERMAN, 400, "DGB Caritas UNHCR Greenpeace BDI OECD Verdi NABU FIFA"),
    Topic("firmname", ENGLISH, 500, "Citigroup Honeywell Aetna Raytheon Comcast Merck Chevron"),
    Topic("firmname", ENGLISH, 200, "Walmart Costco Starbucks Walgreens Tesco FedEx Marriott"),
    Topic("firmname", ENGLISH, 120, "Salesforce Airbnb Dropbox Zynga Qualcomm Groupon PayPal"),
)

UNLISTED = [0] * TRAITS

Topics = dict[str, list[str]]


def build_topics(traits: Traits, english: Path, german: Path) -> Topics:
    topics: Topics = {}
    for vectors, folder in ((ENGLISH, english), (GERMAN, german)):
        rows, table = read_vectors(folder)
        lengths = np.linalg.norm(table, axis=1) + 1e-9
        for topic in (topic for topic in TOPICS if topic.vectors == vectors):
            seeds = [rows[seed] for seed in topic.seeds.split() if seed in rows]
            nearness = (table @ (table[seeds] / lengths[seeds, None]).mean(0) / lengths).tolist()
            words = [
                word for word in rows if _fits(word, topic, traits.get(word.lower(), UNLISTED))
            ]
            words.sort(key=lambda word: -nearness[rows[word]])
            topics.setdefault(topic.name, []).extend(words[: topic.size])
    return topics


def _fits(word: str, topic: Topic, row: list[int]) -> bool:
    person, firm, place = (max(row[ENGLISH + kind], row[GERMAN + kind]) for kind in (2, 3, 4))
    if topic.name == "firmname":
        lower, capital = row[topic.vectors : topic.vectors + 2]
        cased = word.istitle() and len(word) > 5 if topic.vectors == ENGLISH else not word.islower()
        return cased and capital >= max(lower, 1) and row[topic.vectors + 3] >= 8
    if max(person, place) > 4:
        return False
    if topic.name == "medicalshort":
        return word.isupper() and 2 <= len(word) <= 5
    if topic.name == "techname":
        return not word.islower() and firm < 10
    return len(word) > 3 and (word.islower() or topic.vectors == GERMAN)
