from django.apps import AppConfig


class AllonymConfig(AppConfig):
    name = "allonym"

    def ready(self) -> None:
        import allonym.celery  # noqa: F401  Shared tasks are sent through the default app.
