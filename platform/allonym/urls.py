from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from allonym.console import urls as console
from allonym.text_api import views as text_api

urlpatterns: list[URLPattern | URLResolver] = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", console.urls),
    path("api/", include("allonym.api.urls")),
    *text_api.urlpatterns,
]
