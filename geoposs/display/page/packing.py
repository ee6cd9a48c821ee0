"""The page's data as base64, in which nothing that users wrote can be taken for markup."""

import base64
import gzip
import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def pack(data: dict[str, Any]) -> str:
    """One line of JSON, then the bytes of each array that stood in it. `main.js` reverses this."""
    blocks: list[bytes] = []

    def placed(array: np.ndarray) -> dict[str, Any]:
        start = sum(map(len, blocks))
        # All first bytes, then all second bytes, and so on: the slow-changing ones then compress.
        flat = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
        blocks.append(flat.view(np.uint8).reshape(-1, array.itemsize).T.tobytes())
        return {"dtype": array.dtype.name, "start": start, "length": array.size}

    text = json.dumps(data, separators=(",", ":"), allow_nan=False, default=placed)
    return compressed(b"".join([text.encode(), b"\n", *blocks]))


def compressed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 5, mtime=0)).decode()


def coarse(values: ArrayLike) -> np.ndarray:
    """Floats of about four digits, which compress to half the size."""
    fraction, exponent = np.frexp(np.asarray(values, np.float32))
    return np.ldexp(np.rint(fraction * 2**14) / 2**14, exponent).astype(np.float32)
