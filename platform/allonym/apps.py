from django.apps import AppConfig


class AllonymConfig(AppConfig):
    name = "allonym"

    def ready(self) -> None:
        import allonym.celery  # Shared tasks are sent through the default app.
        import allonym.logins  # noqa: F401
