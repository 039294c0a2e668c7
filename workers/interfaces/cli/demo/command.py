"""Tell the story, and show what the service made of it."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hotwash import Client
from hotwash.discovery import read_service_file
from workers.interfaces.cli.demo import story
from workers.interfaces.cli.demo.calls import play_calls
from workers.interfaces.cli.demo.correction import play_correction
from workers.interfaces.cli.demo.rest import play_the_rest
from workers.interfaces.cli.demo.stage import throwaway_service
from workers.interfaces.cli.demo.telling import tell
from workers.interfaces.cli.options import Json, Service
from workers.interfaces.cli.running import fetch_models
from workers.interfaces.cli.terminal import err, heading, out, print_json, say
from workers.settings import read_settings

_MAX_WIDTH = 110


def demo(
    stay: Annotated[bool, typer.Option("--stay", help="Leave the service running, until Ctrl-C.")] = False,
    as_json: Json = False,
) -> None:
    """Watch the real service learn from an agent's work, on a throw-away home."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # So that the home is removed.
    settings = read_settings()
    fetch_models(settings)
    out.width, out.quiet = min(out.width, _MAX_WIDTH), as_json
    tell("This demo runs the real service in a temporary folder, with no API key.")
    tell("The sessions are made up. What Hotwash learns from them, and tells the agent, is real.")
    starting = err.status("Starting the service")
    starting.start()
    try:
        with throwaway_service(settings) as home, Client(agent=story.AGENT) as client:
            starting.stop()
            service = Service(None)
            shown = {
                "told_after_a_correction": play_correction(home, service),
                "told_at_calls": play_calls(home, service),
                **play_the_rest(client, service),
            }
            if as_json:
                print_json(shown | ({"home": str(home)} if stay else {}))
            if stay:
                _stay(home)
    finally:
        starting.stop()
    say()
    tell("To use it with Claude Code, run `hotwash start` and then `hotwash hook install --user`.")
    if not stay:
        tell("To look around in the demo's dashboard, run `hotwash demo --stay`.")


def _stay(home: Path) -> None:
    running = read_service_file(home)
    heading("Still running, until Ctrl-C")
    say(f"Dashboard: {running['url']}  (token {running['token']})")
    say(f"Flower:    {running['url']}/ui/flower")
    say(f"API:       {running['url']}/docs")
    say(f"Try:       HOTWASH_HOME={home} hotwash explain g-104")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)
