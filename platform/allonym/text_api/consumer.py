"""Serves the text API's views as the relay serves its calls.

Django's own handler would give each request a thread and the admin's middleware. Here the key,
the limits and the audit rows are the relay's, and a view runs on the detection pool.
"""

from functools import partial
from io import BytesIO
from typing import cast

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.urls import path

from allonym.relay import limits, pool
from allonym.relay.call import refuse
from allonym.relay.caller import Caller
from allonym.relay.consumers import Endpoint
from allonym.relay.trail import Trail
from allonym.text_api.views import VIEWS, Call, TextView
from anonymization.engine.deadline import Deadline


class TextEndpoint(Endpoint):
    def __init__(self, view: type[TextView]) -> None:
        super().__init__()
        self._view, self.method = view, view.http_method_names[0].upper()

    async def serve(self, caller: Caller, raw: bytes) -> None:
        trail = Trail(caller, self._view.dialect)
        try:
            await limits.admit(caller.snapshot)
            response = await pool.run(partial(self._respond, caller, trail, raw), len(raw))
            if self._view.audit_action:
                await trail.served(self._view.audit_action)
        except Exception as error:
            return await refuse(error, self.dialect, trail, self)
        headers = {name.lower(): value for name, value in response.items()}
        return await self.whole(response.status_code, headers, response.content)

    def _respond(
        self, caller: Caller, trail: Trail, raw: bytes, deadline: Deadline
    ) -> HttpResponse:
        request = ASGIRequest(self.scope, BytesIO(raw))
        view = self._view(call=Call(caller, trail, deadline))
        return cast(HttpResponse, view.dispatch(request, **self.scope["url_route"]["kwargs"]))


routes = [path(route, TextEndpoint.as_asgi(view=view)) for route, view in VIEWS.items()]
