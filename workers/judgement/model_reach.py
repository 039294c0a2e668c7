"""What an embedding model can read, and what its cosines mean. Both go by the fingerprint stored with each vector."""

import numpy as np
from numpy.typing import NDArray

from workers.judgement.language import is_english

MULTILINGUAL_MARK = "multilingual-"
# Each floor is stated once, for the default model. A cosine of the multilingual model stands for the default's that
# as many pairs of texts reach. `benchmarks/languages.py` measures these.
_MULTILINGUAL = (-1, 0, 0.14, 0.26, 0.37, 0.46, 0.54, 0.63, 0.7, 1)
_DEFAULT = (-1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1)


def can_read(fingerprint: str, text: str) -> bool:
    """Whether the model with this fingerprint knows the language of a text."""
    return fingerprint.startswith(MULTILINGUAL_MARK) or is_english(text)


def standard_cosines(fingerprint: str, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
    """Put a model's cosines on the default model's scale, so that every floor suits them."""
    if not fingerprint.startswith(MULTILINGUAL_MARK):
        return cosines
    return np.interp(cosines, _MULTILINGUAL, _DEFAULT).astype(np.float32)


def standard_cosine(fingerprint: str, cosine: float) -> float:
    """Put one cosine on the default model's scale."""
    return float(np.interp(cosine, _MULTILINGUAL, _DEFAULT)) if fingerprint.startswith(MULTILINGUAL_MARK) else cosine
