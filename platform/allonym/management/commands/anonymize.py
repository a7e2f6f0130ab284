from pathlib import Path
from typing import Any

from django.core.management import CommandError

from allonym.text_api.bodies import AnonymizeBody
from allonym.text_api.filters import Filter
from allonym.text_api.operations import anonymize


class Command(Filter):
    help = "Prints text with placeholders. Without --ticket or --thread there is no way back."

    def handle(self, *args: Any, **options: Any) -> None:
        request = AnonymizeBody(text=self.texts(options), thread_id=options["thread"])
        answer = self.operate(anonymize, request, options)
        if options["ticket"]:
            try:
                Path(options["ticket"]).write_text(f"{answer['ticket']}\n")
            except OSError as error:
                raise CommandError(f"The ticket cannot be written: {error.strerror}.") from None
        self.print(answer["text"])
