import getpass
import uuid
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Actor:
    """Who does something, frozen as text. Rows of one request or command share its request id."""

    name: str
    ip_address: str | None = ""
    user_agent: str = ""
    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)


def command_line_actor() -> Actor:
    try:
        return Actor(f"cli:{getpass.getuser()}")
    except (KeyError, OSError):  # A container's user may have no name.
        return Actor("cli")


def scheduled_actor() -> Actor:
    return Actor("system")
