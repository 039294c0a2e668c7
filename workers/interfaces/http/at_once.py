"""Threads for what an agent waits on. The common ones may all be taken by requests that wait for a write."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
_THREADS = ThreadPoolExecutor(32, thread_name_prefix="at-once")


async def at_once(read: Callable[[*Ts], T], *arguments: *Ts) -> T:
    """Run a function that only reads, off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, read, *arguments)
