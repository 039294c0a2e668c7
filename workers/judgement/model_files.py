"""Find a local model's files: in a folder, in the Hugging Face cache, or by downloading them there."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hotwash.errors import HotwashError
from workers.errors import describe_error

OFF = "off"
PINNED_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
"""The commits that recall's floors and the classifiers were fitted to. Any other model comes from its main branch."""
_SHA256, _SHA1 = re.compile("[0-9a-f]{64}"), re.compile("[0-9a-f]{40}")
_END_OF_JSON_BYTES = 256

# Both libraries read these when they are imported.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
os.environ.update(NO_TELEMETRY)


class ModelUnavailable(HotwashError):
    """A local model's files cannot be found or downloaded."""


class ModelDamaged(ModelUnavailable):
    """A local model's file is there, but is not as it was published."""

    def __init__(self, source: str, path: Path) -> None:
        # The cache's file is a link, and without the link alone the same bytes would be used again.
        super().__init__(
            f"{path} is cut short or damaged. Replace it with a whole copy"
            if is_folder(source)
            else f"its {path.name} is cut short or damaged. Delete {path.resolve()}, and Hotwash downloads it again"
        )


def is_off(source: str) -> bool:
    """Whether a model's setting turns it off."""
    return source.lower() in (OFF, "none")


def is_folder(source: str) -> bool:
    """Whether a model's setting is a folder, and not a name to download."""
    return Path(source).is_absolute()


def find_files(source: str, names: Sequence[str]) -> list[Path]:
    """Return the paths of a model's files, or raise `ModelUnavailable`. It never uses the network."""
    paths = _paths_of(source, names)
    for path in paths:
        if not _has_its_end(path):
            raise ModelDamaged(source, path)
    return paths


def _paths_of(source: str, names: Sequence[str]) -> list[Path]:
    if is_folder(source):
        paths = [Path(source, name) for name in names]
        if missing := [path for path in paths if not path.is_file()]:
            raise ModelUnavailable(f"{missing[0]} does not exist")
        return paths
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(source, name, revision=PINNED_REVISIONS.get(source)) for name in names]
    except ValueError:
        raise ModelUnavailable(f"{source!r} is neither a folder nor a model's name") from None
    if not all(isinstance(path, str) for path in cached):
        raise ModelUnavailable(f"{source} has not been downloaded yet")
    return [Path(str(path)) for path in cached]


def _has_its_end(path: Path) -> bool:
    """Tell a file that was cut short by reading a little of it. An ONNX file shows that only as it loads."""
    from safetensors import SafetensorError, safe_open

    try:
        if path.suffix == ".safetensors":
            with safe_open(path, framework="np"):  # It checks the file's length against its header.
                return True
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _END_OF_JSON_BYTES))
            return path.suffix != ".json" or file.read().rstrip().endswith(b"}")
    except SafetensorError:
        return False
    except OSError as error:
        raise ModelUnavailable(f"{path} cannot be read ({describe_error(error)})") from None


def require_checksums(source: str, paths: Sequence[Path]) -> None:
    """Read a downloaded model's files whole, and raise `ModelDamaged` for one that has changed.

    The cache names a large file by its SHA-256, and a small one as Git does. A folder has no checksums.
    """
    for path in () if is_folder(source) else (it for it in paths if it.is_symlink()):
        name = path.readlink().name
        if _SHA256.fullmatch(name):
            digest = hashlib.sha256()
        elif _SHA1.fullmatch(name):
            digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
        else:  # A mirror may name its files in its own way.
            continue
        with path.open("rb") as file:
            if hashlib.file_digest(file, digest.copy).hexdigest() != name:
                raise ModelDamaged(source, path)


def download_files(source: str, names: Sequence[str], *, show_progress: bool) -> list[Path]:
    """Download a model's files unless it is a folder, and return their paths, or raise `ModelUnavailable`."""
    if is_folder(source):
        return find_files(source, names)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not show_progress:
        disable_progress_bars()
    try:
        for name in names:
            hf_hub_download(source, name, revision=PINNED_REVISIONS.get(source))
    except Exception as error:  # The hub's client raises many kinds, with no common base.
        raise ModelUnavailable(f"{source} could not be downloaded ({describe_error(error)})") from None
    return find_files(source, names)


def open_session(model: bytes) -> Any:
    """Load an ONNX model to run on one thread. The service scales by processes, and idle ONNX threads spin."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # It keeps them only to start over on another provider.
    return session


def open_tokenizer(path: Path, *, max_tokens: int) -> Any:
    """Load a tokenizer that cuts its input at `max_tokens`, and does not pad it."""
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()
