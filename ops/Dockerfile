FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml README.md LICENSE beat_schedule.py hotwash_launcher.py ./
COPY ops/constraints.txt ./
COPY hotwash hotwash
COPY workers workers
RUN pip install --no-cache-dir -c constraints.txt '.[postgres,llm]'

# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 hotwash && install -d -o hotwash /models /history
USER hotwash
WORKDIR /home/hotwash
ENV HF_HOME=/models OPENBLAS_NUM_THREADS=1 PYTHONUNBUFFERED=1

CMD ["hotwash", "--help"]
