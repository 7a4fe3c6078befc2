"""The least role for each address, in the API and the app alike. Any other takes an admin."""

import re

from petid.store.accounts import Role

_PET, _PART = "/gallery/[^/]+", "[^/]+"
_PUBLIC = re.compile(r"GET /(v1/health|openapi\.json)")
_ROUTES: dict[Role, tuple[str, ...]] = {
    "viewer": (
        rf"GET /v1/(me|lost-and-found|pets|pets/{_PART}|pets/{_PART}/photos|photos/{_PART})",
        r"POST /v1/(match|verify|score)",
        r"GET /(compare|species|config|theme\.css|favicon\.ico|manifest\.json)?",
        r"GET /(ui|assets|static|svelte|photos|uploads|downloads|jobs)/.+",
        r"(GET|POST) /gradio_api/.+",
        rf"GET (/gallery|{_PET}|/lost-and-found|/models|/account)",
        r"POST /(uploads/(missing|crops)|identify/report|compare/report|species/table)",
        r"POST /camera/advice",
    ),
    "staff": (
        rf"GET /v1/(pets/{_PART}/history|claims|claims/{_PART}|claims/{_PART}/report)",
        rf"POST /v1/(pets|pets/{_PART}/photos|claims)",
        rf"(PUT|DELETE|POST) /v1/lost-and-found/{_PART}/{_PART}/(dismissal|reunion)",
        r"POST /lost-and-found/(dismiss|reunite)",
        rf"PATCH /v1/pets/{_PART}",
        r"(GET|POST) /(enrol|enrol/many|audit|claim)",
        r"POST /(enrol/many/preview|audit/(dismiss|report)|identify/confirm|claim/(report|many))",
        rf"POST {_PET}(/photos|/unmerge)?",
        rf"(GET|POST) {_PET}/(merge|merge/{_PART}|photos/{_PART}/move)",
    ),
}
_PATTERNS = {role: re.compile("|".join(routes)) for role, routes in _ROUTES.items()}


def least_role(method: str, path: str) -> Role | None:
    """None if it needs no account."""
    request = f"{'GET' if method == 'HEAD' else method} {path}"
    if _PUBLIC.fullmatch(request):
        return None
    return next((role for role in _PATTERNS if _PATTERNS[role].fullmatch(request)), "admin")
