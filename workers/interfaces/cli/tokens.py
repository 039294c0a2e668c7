"""`hotwash token`."""

from typing import Annotated

import typer

from workers.admin.responses import Role
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import err, print_json, print_rows, say, when

group = typer.Typer(help="Tokens that reach one namespace.", no_args_is_help=True)


@group.command()
def create(
    role: Annotated[Role, typer.Option(help="An operator's token can also decide, export and forget.")] = "agent",
    label: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Make a token. It is shown only this once."""
    new = Service(namespace).post("tokens", role=role, label=label)
    if as_json:
        print_json(new)
    else:
        say(f"{new['id']}, for an {role} in namespace '{new['namespace']}'. It will not be shown again:", to=err)
        say(new["token"])


@group.command("list")
def list_tokens(namespace: Namespace = None, as_json: Json = False) -> None:
    """List a namespace's tokens, revoked ones included."""
    columns = {
        "Id": "id",
        "Role": "role",
        "Made": lambda it: when(it["created_at"]),
        "Revoked": lambda it: when(it["revoked_at"]) if it["revoked_at"] else "",
        "Label": lambda it: it["label"] or "",
    }
    print_rows(Service(namespace).all("tokens"), columns, as_json=as_json, if_empty="This namespace has no tokens.")


@group.command()
def revoke(
    name: Annotated[str, typer.Argument(metavar="ID", help="Such as token-1, or the token itself.")],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Revoke a token. It stops working at once."""
    token = Service(namespace).post("tokens/revoke", id=name)
    if as_json:
        print_json(token)
    else:
        say(f"{token['id']} of namespace '{token['namespace']}' is revoked.")
