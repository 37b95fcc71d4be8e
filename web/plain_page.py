"""The small pages that are shown outside the app: sign in and sign out."""

from html import escape

from starlette.responses import HTMLResponse

from services.settings import APP_FOLDER

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Deskhand</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }}
body {{ display: grid; place-items: center; min-height: 90vh; margin: 0;
  background: light-dark(#f6f8f9, #11181b); color: light-dark(#1a2629, #e5ecee); }}
main {{ width: min(24rem, 80vw); padding: 2rem; border: 1px solid #8884; border-radius: .75rem;
  background: light-dark(#fff, #1d272b); }}
button {{ width: 100%; padding: .7rem; border: 0; border-radius: .5rem; font: inherit;
  background: #0f766e; color: #fff; cursor: pointer; }}
</style>
<main>{logo}<p>{message}</p>
<form method="post" action="{action}"><button autofocus>{button}</button></form></main>
"""


def plain_page(message: str, button: str, action: str, status: int = 200) -> HTMLResponse:
    logo = (APP_FOLDER / "components" / "logo.svg").read_text(encoding="utf-8")
    page = _PAGE.format(logo=logo, message=escape(message), action=escape(action), button=button)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
