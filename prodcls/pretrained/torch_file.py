"""Reads `pytorch_model.bin` without PyTorch, in its zip format and in the older plain one.

The file is a pickle. Only the few names that a table of tensors needs are honoured, each by a
stand-in, so loading one runs none of its code.
"""

import collections
import dataclasses
import pickle
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from prodcls.errors import UserError

_STORAGE_TYPES = {"Float": "<f4", "Half": "<f2", "Double": "<f8", "Long": "<i8", "Bool": "?"}
_PLAIN_HEADER_PICKLES = 3  # A magic number, the protocol, and the writer's platform.


@dataclasses.dataclass(frozen=True)
class _Tensor:
    """A view of a storage. The offset and the strides count elements."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def array(self, storage: np.ndarray) -> np.ndarray:
        size = storage.itemsize
        strides = [stride * size for stride in self.strides]
        # Unlike as_strided, this refuses a view that leaves its storage.
        return np.ndarray(self.shape, storage.dtype, storage, self.offset * size, strides)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="utf-8")
        self.storage_types: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name.removesuffix("Storage") in _STORAGE_TYPES:
            return _STORAGE_TYPES[name.removesuffix("Storage")]
        match f"{module}.{name}":
            case "collections.OrderedDict":
                return collections.OrderedDict
            case "torch._utils._rebuild_tensor_v2":
                return lambda *fields: _Tensor(*fields[:4])
            case "torch._utils._rebuild_parameter":
                return lambda tensor, *_: tensor
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")

    def persistent_load(self, saved_id: Any) -> str:
        _, dtype, key, *_ = saved_id
        self.storage_types[key] = np.dtype(str(dtype))
        return key


def _read_zip(path: Path) -> tuple[dict[str, _Tensor], dict[str, np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        top = archive.namelist()[0].split("/")[0]
        unpickler = _Unpickler(archive.open(f"{top}/data.pkl"))
        tensors = unpickler.load()
        return tensors, {
            key: np.frombuffer(archive.read(f"{top}/data/{key}"), dtype)
            for key, dtype in unpickler.storage_types.items()
        }


def _read_plain(file: IO[bytes]) -> tuple[dict[str, _Tensor], dict[str, np.ndarray]]:
    for _ in range(_PLAIN_HEADER_PICKLES):
        _Unpickler(file).load()
    unpickler = _Unpickler(file)
    tensors = unpickler.load()
    storages = {}
    for key in _Unpickler(file).load():
        count = int.from_bytes(file.read(8), "little")
        dtype = unpickler.storage_types[key]
        storages[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype)
    return tensors, storages


def read_torch_file(path: Path) -> dict[str, np.ndarray]:
    """Returns the tensors of a `pytorch_model.bin`, by name."""
    try:
        with path.open("rb") as file:
            is_zip = file.peek(2).startswith(b"PK")
            tensors, storages = _read_zip(path) if is_zip else _read_plain(file)
        return {name: tensor.array(storages[tensor.storage]) for name, tensor in tensors.items()}
    except Exception as error:  # A broken pickle may raise anything.
        raise UserError(f"{path} is damaged, or holds more than plain weights: {error}.") from error
