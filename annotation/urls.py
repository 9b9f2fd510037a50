"""Every address of the site."""

from django.urls import include, path
from django.views.generic import TemplateView

from annotation.views.health import health

frame = TemplateView.as_view(template_name="base.html")

urlpatterns = [
    path("", frame, name="overview"),
    path("search/", frame, name="search"),
    path("runs/", frame, name="runs"),
    path("runs/<int:pk>/", frame, name="run"),
    path("runs/compare/", frame, name="compare"),
    path("entry/<path:accession>/", frame, name="entry"),
    path("families/", frame, name="families"),
    path("family/<str:accession>/", frame, name="family"),
    path("predict/", frame, name="predict"),
    path("predict/<slug:token>/", frame, name="submission"),
    path("health/", health, name="health"),
    path("", include("annotation.views.staff.urls")),
]
