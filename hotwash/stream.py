"""The Redis stream that producers write to."""

import re
from collections.abc import Sequence

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from hotwash.envelope import Envelope
from hotwash.errors import HotwashError, ServiceUnavailable
from hotwash.redaction import redact

STREAM = "hotwash:events"
FIELD = "json"
# Short, and never retried here, so that an agent is not held up by a Redis that is down or frozen.
TIMEOUT_SECONDS = 2.0


def connect(url: str, *, timeout: float = TIMEOUT_SECONDS) -> redis.Redis:
    """Return a Redis client that gives up quickly, and never retries."""
    try:
        client = redis.Redis.from_url(
            url, protocol=2, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0)
        )
        if "?" in url:  # Otherwise a wrong option shows only at the first command, as a TypeError.
            client.connection_pool.connection_class(**client.get_connection_kwargs())
    except (ValueError, TypeError, redis.RedisError) as error:
        problem = re.sub(r"^.*unexpected keyword argument", "its scheme has no option", str(error))
        raise HotwashError(f"{redact(url)!r} is not a Redis URL: {problem}") from None
    return client


def cure_for_tls(error: redis.RedisError) -> str | None:
    """Return what to do about a server's certificate that was refused, or None for any other error."""
    if "CERTIFICATE_VERIFY_FAILED" not in str(error):
        return None
    if "mismatch" in str(error):
        return "Its certificate is for another host. Use that name in HOTWASH_REDIS_URL."
    if "expired" in str(error):
        return "Renew its certificate."
    return "Its certificate is not trusted. For a private CA, add `?ssl_ca_certs=/path/to/ca.pem` to HOTWASH_REDIS_URL."


class Stream:
    """A connection to the stream of messages."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._redis = connect(url)

    def append(self, envelopes: Sequence[Envelope]) -> bytes:
        """Add messages to the stream, and return the id of the last entry."""
        pipeline = self._redis.pipeline(transaction=False)
        for envelope in envelopes:
            pipeline.xadd(STREAM, {FIELD: envelope.body})
        try:
            last_id: bytes = pipeline.execute()[-1]
        except redis.RedisError as error:
            raise self._unavailable(error) from None
        return last_id

    def is_read_up_to(self, entry_id: bytes) -> bool:
        """Whether intake has stored and deleted every entry up to this one."""
        try:
            return not self._redis.xrange(STREAM, "-", entry_id, count=1)
        except redis.RedisError as error:
            raise self._unavailable(error) from None

    def close(self) -> None:
        """Close the connection."""
        self._redis.close()

    def _unavailable(self, error: redis.RedisError) -> ServiceUnavailable:
        if isinstance(error, redis.AuthenticationError):
            problem, next_step = "refused the password", "Check HOTWASH_REDIS_URL."
        elif cure := cure_for_tls(error):
            problem, next_step = "was not sent the password", cure
        elif isinstance(error, redis.ResponseError):
            # A pipeline's error quotes the whole command before the reason.
            return ServiceUnavailable(
                f"Redis at {redact(self._url)} refused the write: {str(error).split('error: ')[-1]}"
            )
        else:
            problem, next_step = "is not answering", "Start it with `hotwash start`, or check HOTWASH_REDIS_URL."
        return ServiceUnavailable(f"Redis at {redact(self._url)} {problem} ({str(error).rstrip('.')}). {next_step}")
