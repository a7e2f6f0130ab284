from django.urls import URLPattern, URLResolver, path
from django.views.generic import RedirectView

from allonym.console import urls as console

urlpatterns: list[URLPattern | URLResolver] = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", console.urls),
]
