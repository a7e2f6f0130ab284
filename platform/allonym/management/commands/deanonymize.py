from pathlib import Path
from typing import Any

from django.core.management import CommandError

from allonym.text_api.bodies import DeanonymizeBody
from allonym.text_api.filters import Filter
from allonym.text_api.operations import deanonymize


class Command(Filter):
    help = "Prints text with the values put back, from a ticket or a thread."

    def handle(self, *args: Any, **options: Any) -> None:
        if not (options["ticket"] or options["thread"]):
            raise CommandError("Give --ticket FILE or --thread ID.")
        texts = self.texts(options)  # first: at the end of a pipe, the ticket is written by now
        try:
            ticket = (
                options["ticket"] and Path(options["ticket"]).read_text(errors="replace").strip()
            )
        except OSError as error:
            raise CommandError(f"The ticket cannot be read: {error.strerror}.") from None
        request = DeanonymizeBody(text=texts, ticket=ticket, thread_id=options["thread"])
        self.print(self.operate(deanonymize, request, options)["text"])
