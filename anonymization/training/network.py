"""The lower layers of a multilingual MiniLM, with word features in and labels out.

The first layers work on every piece. Each later one works only on the words that could still be
names, which read the others as those were left. Most words are ruled out at once.
"""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from anonymization.engine.tagger.encoding import FEATURES, FURTHER_PIECE, PLACE
from anonymization.engine.tagger.files import WIDTH
from anonymization.engine.tagger.windows import OUTPUTS

HEADS, INNER, POSITIONS = 12, 1536, 192
FEATURE_WIDTH = 8
FULL_LAYERS = 2


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.mix_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.up = nn.Linear(WIDTH, INNER)
        self.down = nn.Linear(INNER, WIDTH)
        self.down_norm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, states: Tensor, padding: Tensor, is_open: Tensor) -> Tensor:
        """Changes only the open pieces."""
        query, key, value = self.qkv(states).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Spelt out, since the library's fused attention trains several times slower on a CPU.
        scores = query * (WIDTH // HEADS) ** -0.5 @ key.transpose(2, 3) + padding
        read = (scores.softmax(3) @ value).transpose(1, 2).reshape(-1, WIDTH)
        # Few distinct shapes keep the matrix library's compiled kernels in its cache.
        count = min(len(read), (int(is_open.sum()) // 64 + 1) * 64)
        chosen, rows = is_open.flatten().byte().topk(count)
        old = states.flatten(0, 1)[rows]
        new = self.mix_norm(old + self.mix(read[rows]))
        new = self.down_norm(new + self.down(functional.gelu(self.up(new))))
        kept = torch.where(chosen.bool()[:, None], new.to(old.dtype), old)
        return states.flatten(0, 1).index_copy(0, rows, kept).view_as(states)


class Network(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        # Cosines, so that near values of a feature start out alike.
        waves = torch.arange(16)[:, None] * torch.arange(1, FEATURE_WIDTH + 1) * torch.pi / 15
        values = (waves.cos() - 1) / torch.arange(1, FEATURE_WIDTH + 1).sqrt() / 8
        self.feature_values = nn.Parameter(values.repeat(FEATURES, 1))
        self.feature_mix = nn.Parameter(torch.zeros(FEATURES * FEATURE_WIDTH, WIDTH))
        self.positions = nn.Parameter(torch.zeros(POSITIONS, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(depth))
        self.head = nn.Linear(WIDTH, OUTPUTS)

    def forward(
        self, embedded: Tensor, features: Tensor, lengths: Tensor, ruled_out: float
    ) -> list[Tensor]:
        """The outputs as read after each layer. Log-odds below `ruled_out` close a word."""
        width = embedded.shape[1]
        values = functional.embedding(features + 16 * torch.arange(FEATURES), self.feature_values)
        states = self.norm(embedded + self.positions[:width] + values.flatten(2) @ self.feature_mix)
        padding = (torch.arange(width) >= lengths[:, None])[:, None, None].bfloat16() * -1e4
        place = features[..., PLACE]
        first_piece = (torch.arange(width) - (place - FURTHER_PIECE).clamp(0)).clamp(0)
        is_open = torch.ones_like(place, dtype=torch.bool)
        outputs: list[Tensor] = []
        with torch.autocast("cpu", torch.bfloat16):
            states = states.bfloat16()
            for layer in self.layers:
                if len(outputs) >= FULL_LAYERS:
                    odds = outputs[-1][..., 1:-1].amax(2) - outputs[-1][..., 0]
                    is_open = ((odds > ruled_out) & (place > 0)).gather(1, first_piece)
                states = layer(states, padding, is_open)
                outputs.append(self.head(states).float())
        return outputs


def pretrained(checkpoint: Path, depth: int) -> Network:
    network = Network(depth)
    state = network.state_dict()
    with safe_open(checkpoint, "pt") as source:
        read = source.get_tensor
        state["positions"] = (
            read("embeddings.position_embeddings.weight")[:POSITIONS]
            + read("embeddings.token_type_embeddings.weight")[0]
        )
        for kind in ("weight", "bias"):
            state[f"norm.{kind}"] = read(f"embeddings.LayerNorm.{kind}")
            for index in range(depth):
                theirs, ours = f"encoder.layer.{index}", f"layers.{index}"
                state[f"{ours}.qkv.{kind}"] = torch.cat(
                    [read(f"{theirs}.attention.self.{p}.{kind}") for p in ("query", "key", "value")]
                )
                for name, their_name in (
                    ("mix", "attention.output.dense"),
                    ("mix_norm", "attention.output.LayerNorm"),
                    ("up", "intermediate.dense"),
                    ("down", "output.dense"),
                    ("down_norm", "output.LayerNorm"),
                ):
                    state[f"{ours}.{name}.{kind}"] = read(f"{theirs}.{their_name}.{kind}")
    network.load_state_dict(state)
    return network
