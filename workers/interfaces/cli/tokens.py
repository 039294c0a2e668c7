"""`hotwash token`: create, list and revoke a namespace's tokens."""

from typing import Annotated

import typer

from workers.admin.responses import NewToken, Role, Token
from workers.interfaces.cli.answers import show_rows
from workers.interfaces.cli.options import Json, Namespace, Service
from workers.interfaces.cli.terminal import Columns, err, print_json, say, when

group = typer.Typer(help="Create, list and revoke tokens. Each gives access to one namespace.", no_args_is_help=True)


@group.command()
def create(
    role: Annotated[Role, typer.Option(help="An operator's token can also decide, export and forget.")] = "agent",
    label: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Make a token. It is shown only this once."""
    answer = Service(namespace).post(NewToken, "tokens", role=role, label=label)
    if as_json:
        print_json(answer.json)
    else:
        new = answer.value
        say(f"Created {new.id}, for an {role} in namespace '{new.namespace}'. It will not be shown again:", to=err)
        say(new.token)


@group.command("list")
def list_tokens(namespace: Namespace = None, as_json: Json = False) -> None:
    """List a namespace's tokens, revoked ones included."""
    columns: Columns[Token] = {
        "Id": lambda it: it.id,
        "Role": lambda it: it.role,
        "Made": lambda it: when(it.created_at),
        "Revoked": lambda it: when(it.revoked_at) if it.revoked_at else "",
        "Label": lambda it: it.label or "",
    }
    found = Service(namespace).all(Token, "tokens")
    show_rows(found, columns, as_json=as_json, if_empty="This namespace has no tokens.")


@group.command()
def revoke(
    name: Annotated[str, typer.Argument(metavar="ID", help="Such as token-1, or the token itself.")],
    namespace: Namespace = None,
    as_json: Json = False,
) -> None:
    """Revoke a token. It stops working at once."""
    revoked = Service(namespace).post(Token, "tokens/revoke", id=name)
    revoked.show(lambda it: say(f"{it.id} of namespace '{it.namespace}' is revoked."), as_json=as_json)
