"""Every setting, with its default and meaning. The command line makes its flags from these."""

import dataclasses
import math
from typing import Any, TypeVar

from prodcls.errors import UserError

# `modeling/parts.py` reads from each name what the member takes from its encoder.
PAPER_MEMBERS = (
    "pooler",
    *(f"hidden_{k}" for k in range(1, 6)),
    *(f"hidden_{k}_pooler" for k in range(1, 6)),
    *("bilstm", "bigru", "cnn", "bilstm_cnn", "bigru_cnn", "bilstm_bigru"),
)
REPRESENTATIONS = (*PAPER_MEMBERS, "mean")


def _option(default: Any, meaning: str, **rules: Any) -> Any:
    """Declares a field. The rules are `one_of`, `at_least`, `above` and `at_most`."""
    return dataclasses.field(default=default, metadata={"help": meaning, **rules})


def _typed(value: Any, default: Any) -> Any:
    """JSON and callers give a list, or one name alone, where a tuple is meant."""
    if not isinstance(default, tuple):
        return value
    return tuple(value.split(",") if isinstance(value, str) and value else value or ())


def _as_flag(value: Any) -> str:
    return ",".join(value) if isinstance(value, list | tuple) else str(value)


_Options = TypeVar("_Options", bound="Options")


@dataclasses.dataclass(frozen=True)
class Options:
    """A group of options that checks its own values."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            rules = field.metadata
            for item in value if isinstance(value, tuple) else [value]:
                if "one_of" in rules and item not in rules["one_of"]:
                    known = ", ".join(rules["one_of"])
                    raise UserError(f"--{field.name} cannot be {item!r}. Choose from: {known}.")
            if "at_least" in rules and not value >= rules["at_least"]:
                raise UserError(f"--{field.name} must be at least {rules['at_least']}.")
            if "above" in rules and not value > rules["above"]:
                raise UserError(f"--{field.name} must be above {rules['above']}.")
            if "at_most" in rules and not value <= rules["at_most"]:
                raise UserError(f"--{field.name} must be at most {rules['at_most']}.")

    def differences(self, given: dict[str, Any]) -> list[str]:
        """Describes each given value that differs, as in `--seed was 1 and is now 2`."""
        pairs = {n: (_as_flag(getattr(self, n)), _as_flag(value)) for n, value in given.items()}
        return [
            f"--{n} was {old} and is now {new}" for n, (old, new) in pairs.items() if old != new
        ]

    @classmethod
    def from_dict(cls: type[_Options], values: dict[str, Any]) -> _Options:
        """Builds the group from values by name, and refuses a name that it lacks."""
        known = {field.name for field in dataclasses.fields(cls)}
        if unknown := sorted(values.keys() - known):
            raise UserError(f"Unknown setting {unknown[0]!r}. Known: {', '.join(sorted(known))}.")
        return cls(**{name: _typed(v, getattr(cls, name)) for name, v in values.items()})


@dataclasses.dataclass(frozen=True)
class ReadOptions(Options):
    """How to read a catalogue. Empty values are worked out from the file."""

    id_column: str = _option("", "The column of product ids.")
    name_column: str = _option("", "The column of product names.")
    description_column: str = _option("", "The column of descriptions.")
    category_columns: tuple[str, ...] = _option((), "One column of paths, or one for each level.")
    extra_columns: tuple[str, ...] = _option((), "More text to learn from, such as a brand.")
    column_names: tuple[str, ...] = _option((), "The names of the columns, if there is no header.")
    step_separator: str = _option("", "What stands between a path's steps, such as /; or `none`.")
    list_separator: str = _option("", "What stands between a product's categories; or `none`.")
    platform: str = _option("", "The shop system that wrote the file, such as magento; or `none`.")
    encoding: str = _option("", "The text encoding, such as cp1250.")
    taxonomy: str = _option("", "The tree to sort into: a file, `google` or `shopify`.")
    max_depth: int = _option(0, "Cut paths to this many levels; 0 keeps them whole.", at_least=0)


@dataclasses.dataclass(frozen=True)
class Settings(Options):
    """All that decides what a run learns. The defaults are what the paper states."""

    members: tuple[str, ...] = _option(PAPER_MEMBERS, "The members to train.")
    folds: int = _option(5, "How many folds the labelled products are split into.", at_least=2)
    max_fold_size: int = _option(
        0, "Use more folds, up to 20, to keep them this small; 0 sets no limit.", at_least=0
    )
    min_held_out: int = _option(
        0, "Train only as many folds as hold out this many products; 0 trains all.", at_least=0
    )
    group_variants: bool = _option(
        False, "In folds and scores, take near-copies within a category for one product."
    )
    rounds: int = _option(1, "2 trains again with pseudo labels.", at_least=1, at_most=2)
    pseudo_min_confidence: float = _option(
        0.0, "The least confidence of a pseudo label.", at_least=0, at_most=1
    )
    all_pseudo_labels: bool = _option(
        False, "Give every fold of a run all the pseudo labels, instead of its own share."
    )
    merge: str = _option("vote", "How the members are merged.", one_of=("vote", "blend"))
    seed: int = _option(42, "Seeds folds, batches, heads and dropout.", at_least=0, at_most=10**9)

    encoder: str = _option(
        "google-bert/bert-base-uncased",
        "A BERT, MPNet, XLM-RoBERTa or XLNet: a folder, a hub name or NAME@REVISION.",
    )
    input_mode: str = _option(
        "pair", "What the encoder reads.", one_of=("pair", "sentence", "name", "description")
    )
    max_length: int = _option(200, "The most tokens for a product.", at_least=8)
    mask: bool = _option(True, "In training, mask each level's softmax by the level above.")
    smoothing: float = _option(math.exp(-8), "Added to each masked softmax term.", at_least=0)
    swap_augmentation: bool = _option(
        False, "For categories under 10% of the data, add a copy with name and description swapped."
    )
    learn_category_names: bool = _option(
        False, "Give the encoder each category's name as one more example."
    )
    lean_neighbours: bool = _option(
        False, "The lexical member compares products by rarer n-grams, and weighs that half."
    )
    centroid_heads: bool = _option(False, "Start each head at its categories' mean products.")
    frozen_layers: int = _option(
        0, "How many encoder layers stay fixed, counting the embeddings as the first.", at_least=0
    )
    dropout: float = _option(0.1, "Dropout in the encoder.", at_least=0, at_most=0.9)
    head_dropout: float = _option(0.0, "Dropout on what the heads read.", at_least=0, at_most=0.9)

    batch_size: int = _option(32, "Products in a step, over all devices.", at_least=1)
    learning_rate: float = _option(2e-5, "Adam's rate for the encoder.", above=0)
    head_learning_rate: float = _option(
        0.0, "Adam's rate for the layers above the encoder; 0 takes --learning_rate.", at_least=0
    )
    schedule: str = _option(
        "constant", "`linear` warms up, then falls to zero.", one_of=("constant", "linear")
    )
    clip_norm: float = _option(0.0, "The largest gradient norm; 0 sets no limit.", at_least=0)
    epochs: int = _option(50, "The most epochs.", at_least=1)
    example_budget: int = _option(
        0, "Lower --epochs, to 1 at least, to see about this many examples.", at_least=0
    )
    thin_above: int = _option(
        0,
        "An epoch samples sqrt(n * this) of a category's n products; 0 takes all.",
        at_least=0,
    )
    replay: int = _option(
        1, "The last job of `train` repeats this many old products for each new one.", at_least=1
    )
    patience: int = _option(
        3, "Stop after this many epochs without a new best; 0 keeps the last epoch.", at_least=0
    )
    precision: str = _option(
        "auto",
        "The precision of training; `auto` takes the quickest that the hardware has.",
        one_of=("auto", "float32", "bfloat16", "float16"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.members or len(set(self.members)) < len(self.members):
            raise UserError("--members must name at least one member, and none twice.")


def trial_setting_names() -> list[str]:
    """Returns the settings that bear on a study's trial, a flat classifier with no folds."""
    names = [field.name for field in dataclasses.fields(Settings)]
    unused = {"encoder", "mask", "smoothing", "swap_augmentation", "thin_above"}
    unused |= {"patience", "replay"}
    return [name for name in names[names.index("seed") :] if name not in unused]


@dataclasses.dataclass(frozen=True)
class StudyDesign(Options):
    """What a study of accuracy against the number of classes compares, and on which products."""

    encoders: tuple[str, ...] = _option(
        ("lexical",),
        "Hub names, folders or `lexical`. NAME:batch_size=8 gives one its own setting.",
    )
    representation: str = _option(
        "pooler", "What the softmax takes from an encoder.", one_of=REPRESENTATIONS
    )
    level: int = _option(1, "The level of the taxonomy whose nodes are the classes.", at_least=1)
    class_order: tuple[str, ...] = _option(
        ("size",), "`size`, largest first; `paper`, Amazon's twenty; or the classes' names."
    )
    max_classes: int = _option(20, "The largest number of classes.", at_least=1)
    per_class: int = _option(
        0, "Products of each class; 0 takes as many as the smallest has, up to 200.", at_least=0
    )
    test_share: float = _option(0.1, "The share that is tested on.", above=0, at_most=0.9)
    min_characters: int = _option(6, "Products with less text are left out.", at_least=1)
    seeds: int = _option(1, "How many seeds, from --seed up. Each has its own split.", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.encoders or len(set(self.encoders)) < len(self.encoders):
            raise UserError("--encoders must name at least one encoder, and none twice.")
        if self.per_class == 1:
            raise UserError("--per_class must be at least 2: one to learn from and one to test.")
        if not self.class_order or (self.class_order == ("paper",) and self.level > 1):
            raise UserError("--class_order is `size`, the classes' names, or `paper` at level 1.")


@dataclasses.dataclass(frozen=True)
class Resources(Options):
    """How a run uses the machine. These may change when it is resumed."""

    checkpoint_seconds: float = _option(
        300.0, "Seconds between saves of the training state.", at_least=0
    )
    cpu_jobs: int = _option(1, "Without a GPU, how many jobs share the cores.", at_least=1)
