"""A real GLiNER of one small layer, built and trained here in a few seconds."""

import random
import string
from importlib.util import find_spec

import pytest

if find_spec("gliner") is None:
    collect_ignore_glob = ["test_*.py"]

FILLER = ["the", "lease", "was", "signed", "by", "and", "sent", "to", "on", "time", ",", "7", "文"]
ENTITIES = {
    "person": [["Leopold", "Nkemelu"], ["Wren", "Halloway"]],
    "project": [["Nightjar"]],
}
MAX_WORDS = 48
MAX_TOKENS = 96


def save_encoder(folder):
    from transformers import BertConfig, BertTokenizer

    names = [word for values in ENTITIES.values() for value in values for word in value]
    letters = [prefix + c for c in string.ascii_lowercase for prefix in ("", "##")]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *FILLER, *ENTITIES, *names, *letters]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = BertTokenizer(vocab=vocabulary, do_lower_case=False, model_max_length=MAX_TOKENS)
    tokenizer.save_pretrained(folder)
    BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=MAX_TOKENS,
    ).save_pretrained(folder)


def example(draw):
    words = draw.choices([*FILLER, "xq", "?"], k=draw.randint(0, 30))
    spans = []
    for label in draw.sample(list(ENTITIES), 2):
        value = draw.choice(ENTITIES[label])
        spans.append([len(words), len(words) + len(value) - 1, label])
        words += value + draw.choices(FILLER, k=draw.randint(0, 4))
    return {"tokenized_text": words, "ner": spans}


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    import torch
    from gliner import GLiNER

    encoder, folder = tmp_path_factory.mktemp("encoder"), tmp_path_factory.mktemp("gliner")
    save_encoder(encoder)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    config = {
        "model_name": str(encoder),
        "hidden_size": 32,
        "max_width": 3,
        "max_len": MAX_WORDS,
        "dropout": 0.0,
        "num_rnn_layers": 0,
    }
    model = GLiNER.from_config(config, backbone_from_pretrained=False)
    collate = model.data_collator_class(model.config, data_processor=model.data_processor)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    draw = random.Random(0)
    for _ in range(200):
        batch = collate([example(draw) for _ in range(8)], entity_types=[list(ENTITIES)] * 8)
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    model.save_pretrained(folder, safe_serialization=True)
    return str(folder)
