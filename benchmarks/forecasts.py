"""Import real forecasts and score them, as published and made overconfident."""

import csv
import math
import time

from benchmarks.common import evaluation_file, service, show


def overconfident(confidence: float) -> float:
    return 1 / (1 + math.exp(-(2 * math.log(confidence / (1 - confidence)) + 0.5)))


if __name__ == "__main__":
    published = evaluation_file("forecasts.csv")
    with service() as up:
        with (
            published.open(newline="") as source,
            (stretched := up.home / "stretched.csv").open("w", newline="") as copy,
        ):
            rows = csv.DictReader(source)
            writer = csv.DictWriter(copy, rows.fieldnames)
            writer.writeheader()
            writer.writerows({**row, "confidence": overconfident(float(row["confidence"]))} for row in rows)
        for name, file in (("published", published), ("overconfident", stretched)):
            started = time.monotonic()
            up.json("hypotheses", "import", file, "--namespace", name)
            show(f"{name}: seconds to import", round(time.monotonic() - started, 1))
            show(
                f"{name}: added by a second import",
                up.json("hypotheses", "import", file, "--namespace", name)["imported"],
            )
            overall = up.json("review", "--accuracy-report", "--namespace", name)["overall"]
            for measure in ("total", "confirmed", "brier", "brier_calibrated"):
                show(f"{name}: {measure}", overall[measure])
