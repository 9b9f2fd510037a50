"""Logging in, and one's own password."""

from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.http import HttpResponse
from django.urls import reverse_lazy

from annotation.access import LoginForm


class LoginView(views.LoginView):
    form_class = LoginForm
    template_name = "staff/login.html"
    next_page = "review"

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if isinstance(form, LoginForm) and form.retry_after:
            response.status_code = 429
            response["Retry-After"] = form.retry_after
        return response


class PasswordView(views.PasswordChangeView):
    template_name = "staff/password.html"
    success_url = reverse_lazy("review")

    def form_valid(self, form: PasswordChangeForm) -> HttpResponse:
        messages.success(self.request, "Your password is changed, and your other sessions have ended.")
        return super().form_valid(form)
