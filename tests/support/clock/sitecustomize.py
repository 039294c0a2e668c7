"""With this folder on PYTHONPATH, a process takes the time for its rules from the file that TEST_CLOCK names."""

import os
from datetime import datetime
from pathlib import Path

from workers.store import clock

clock.now = lambda: datetime.fromisoformat(Path(os.environ["TEST_CLOCK"]).read_text())
