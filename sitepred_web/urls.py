"""The root of all URLs."""

from django.urls import include, path

from annotation.views.health import health

urlpatterns = [
    path("health/", health, name="health"),
    path("", include("annotation.urls")),
]
