"""The recipient pages as a Django view, which works under WSGI and ASGI alike."""

from collections.abc import Callable
from functools import cache
from io import BytesIO
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from werkzeug import Response

from studio.contrib.django.backend import mail_queue
from studio.recipient_pages import create_app


def recipient_pages(**options: Any) -> Callable[..., HttpResponse]:
    """For `path("mail/<path:path>", recipient_pages())`. The options are those of `create_app`."""
    app = cache(lambda queue: create_app(queue, **options))

    # A link's signature is its only key, and a one-click unsubscribe has no CSRF token.
    @csrf_exempt
    @login_not_required
    def view(request: HttpRequest, path: str) -> HttpResponse:
        # Django keeps no multipart body once a middleware has read its fields.
        if request.content_type == "multipart/form-data":
            body, kind = request.POST.urlencode().encode(), "application/x-www-form-urlencoded"
        else:
            body, kind = request.body, request.META.get("CONTENT_TYPE", "")
        environ = request.META | {
            "PATH_INFO": request.path_info.encode().decode("latin-1"),
            "CONTENT_LENGTH": str(len(body)),
            "CONTENT_TYPE": kind,
            "wsgi.input": BytesIO(body),
            "wsgi.url_scheme": request.scheme,
        }
        answer = Response.from_app(app(mail_queue()), environ)
        return HttpResponse(answer.data, status=answer.status_code, headers=dict(answer.headers))

    return view
