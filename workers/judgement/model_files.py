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
    pass


def is_off(source: str) -> bool:
    return source.lower() in (OFF, "none")


def is_folder(source: str) -> bool:
    return Path(source).is_absolute()


def find_files(source: str, names: Sequence[str]) -> list[Path]:
    """Never uses the network."""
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
    """On one thread: the service scales by processes, and idle ONNX threads spin."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # It keeps them only to start over on another provider.
    return session


def open_tokenizer(path: Path, *, max_tokens: int) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()
