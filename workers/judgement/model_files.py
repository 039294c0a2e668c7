"""Find a local model's files: in a folder, in the Hugging Face cache, or by downloading them there."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hotwash.errors import HotwashError
from workers.errors import describe_error

OFF = "off"

# Both libraries read these when they are imported. Hotwash sends no telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


class ModelUnavailable(HotwashError):
    """A local model's files cannot be found or downloaded."""


def is_off(source: str) -> bool:
    """Whether a model's setting turns it off."""
    return source.lower() in (OFF, "none")


def is_folder(source: str) -> bool:
    """Whether a model's setting is a folder, and not a name to download."""
    return Path(source).is_absolute()


def find_files(source: str, names: Sequence[str]) -> list[Path]:
    """Return the paths of a model's files, or raise `ModelUnavailable`. It never uses the network."""
    if is_folder(source):
        paths = [Path(source, name) for name in names]
        if missing := [path for path in paths if not path.is_file()]:
            raise ModelUnavailable(f"{missing[0]} does not exist")
        return paths
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(source, name) for name in names]
    except ValueError:
        raise ModelUnavailable(f"{source!r} is neither a folder nor a model's name") from None
    if not all(isinstance(path, str) for path in cached):
        raise ModelUnavailable(f"{source} has not been downloaded yet")
    return [Path(str(path)) for path in cached]


def download_files(source: str, names: Sequence[str], *, show_progress: bool) -> list[Path]:
    """Download a model's files unless it is a folder, and return their paths, or raise `ModelUnavailable`."""
    if is_folder(source):
        return find_files(source, names)
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not show_progress:
        disable_progress_bars()
    try:
        return [Path(hf_hub_download(source, name)) for name in names]
    except Exception as error:  # The hub's client raises many kinds, with no common base.
        raise ModelUnavailable(f"{source} could not be downloaded ({describe_error(error)})") from None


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
