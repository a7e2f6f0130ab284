"""Puts every admin request inside the scope of the tenant that its user has chosen."""

from collections.abc import AsyncIterator, Callable, Iterator
from itertools import islice
from typing import cast

from asgiref.sync import sync_to_async
from django.contrib.auth.middleware import get_user
from django.contrib.auth.models import User
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.shortcuts import render
from django_scopes import scope

from allonym.logs import request_id
from tenants import access
from tenants.access import Permission, UserActor
from tenants.models import Tenant

SESSION_KEY = "tenant"
TENANT_FIELD = "shown_tenant"
_PIECES_PER_THREAD_CALL = 64

View = Callable[[HttpRequest], HttpResponseBase]


class ConsoleRequest(HttpRequest):
    """What the middleware makes of a logged-in user's request."""

    user: User
    tenants: list[Tenant]
    tenant: Tenant  # None for a user with no tenant, whom only `needs_tenant = False` pages serve
    permissions: frozenset[Permission]
    actor: UserActor


def actor_of(request: HttpRequest, user: User) -> UserActor:
    return UserActor(
        name=f"user:{user.username}",
        ip_address=request.META.get("REMOTE_ADDR") or "",
        user_agent=request.headers.get("User-Agent", ""),
        request_id=request_id.get(),
        user=user,
    )


def choose_tenant(request: HttpRequest, tenant: Tenant) -> None:
    request.session[SESSION_KEY] = tenant.pk


def middleware(get_response: View) -> View:
    def scoped(plain: HttpRequest) -> HttpResponseBase:
        if not (plain.path_info.startswith("/admin/") and plain.user.is_authenticated):
            return get_response(plain)
        request = cast(ConsoleRequest, plain)
        request.user = cast(User, get_user(plain))  # the row itself, not a lazy stand-in
        request.tenants = list(access.tenants_of(request.user))
        chosen = request.session.get(SESSION_KEY)
        first = request.tenants[0] if request.tenants else None
        tenant = next((tenant for tenant in request.tenants if tenant.pk == chosen), first)
        request.tenant = cast(Tenant, tenant)
        request.permissions = access.permissions(request.user, tenant)
        request.actor = actor_of(request, request.user)
        # To django-scopes None means every tenant, and an empty list means none.
        reach = [tenant] if tenant else []
        with scope(tenant=tenant or reach):
            response = _refuse_stale_form(request) or get_response(request)
        if isinstance(response, StreamingHttpResponse):
            keep_scope(response, tenant or reach, asgi=isinstance(plain, ASGIRequest))
        return response

    return scoped


def _refuse_stale_form(request: ConsoleRequest) -> HttpResponseBase | None:
    """A form that was opened before a switch in another tab must not save into the new tenant."""
    if request.method != "POST" or not request.tenant:
        return None
    from_script = request.headers.get("X-Tenant")
    if (from_script or request.POST.get(TENANT_FIELD)) in (None, "", request.tenant.slug):
        return None
    problem = (
        f"This page was opened for another tenant, and you are now in {request.tenant.name}. "
        "Nothing was saved. Switch back and try again."
    )
    if from_script:
        return JsonResponse({"error": problem}, status=409)
    context = {"title": "You switched tenant", "problem": problem}
    return render(request, "console/problem.html", context, status=409)


def keep_scope(response: StreamingHttpResponse, tenant: object, *, asgi: bool) -> None:
    """A streamed body is made after the middleware has returned."""
    source = response.streaming_content

    async def next_async() -> AsyncIterator[bytes]:
        assert isinstance(source, AsyncIterator)
        while True:
            with scope(tenant=tenant):
                piece = await anext(source, None)
            if piece is None:
                return
            yield piece

    def take() -> list[bytes]:
        assert isinstance(source, Iterator)
        with scope(tenant=tenant):
            return list(islice(source, _PIECES_PER_THREAD_CALL))

    # Django would read a blocking iterator into memory before sending any of it over ASGI.
    async def from_thread() -> AsyncIterator[bytes]:
        while pieces := await sync_to_async(take)():
            yield b"".join(pieces)

    if response.is_async:
        response.streaming_content = next_async()
    else:
        response.streaming_content = from_thread() if asgi else map(b"".join, iter(take, []))
