import inspect

from hotwash import AsyncClient, Client


def test_both_clients_take_the_same_calls():
    def calls_of(kind):
        public = (name for name in vars(kind) if not name.startswith("_"))
        return {name: inspect.signature(getattr(kind, name)).parameters for name in public}

    assert calls_of(AsyncClient) == calls_of(Client)
