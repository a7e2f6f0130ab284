from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from audit import writer
from tenants.models import PersonalToken
from tenants.tokens import active_token


class PersonalTokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, PersonalToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        secret = secret.strip()
        if secret.startswith("alk_") or "X-Api-Key" in request.headers:
            raise AuthenticationFailed("A project's key cannot use this API. Use a personal token.")
        if scheme.lower() != "bearer":
            return None
        if token := active_token(secret):
            return token.user, token
        writer.bad_key(request.META.get("REMOTE_ADDR") or "")
        raise AuthenticationFailed("This token is unknown, expired or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class PersonalTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = PersonalTokenAuthentication
    name = "personalToken"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A personal token, alt_..."}
