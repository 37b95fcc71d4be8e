"""DuckDuckGo, Wikipedia, wttr.in and Confluence on one loopback server, in their own formats.

`outside.requests` holds what arrived, and `outside.fail(status, body)` replaces every reply.
"""

import json
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tests.support.serving import LoopbackServer, QuietHandler

TEMPERATURES = {"Oslo": "-3", "Rome": "14", "St Helens": "9"}


@dataclass
class Request:
    path: str
    params: dict
    headers: dict


class OutsideServices(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.requests = []
        self.snippet = "Clear the cache, then start it again."
        self._failure = None

    @property
    def env(self):
        return {
            "DESKHAND_DUCKDUCKGO_URL": f"{self.url}/html/",
            "DESKHAND_WIKIPEDIA_URL": self.url,
            "DESKHAND_WEATHER_URL": f"{self.url}/weather",
        }

    @property
    def searches(self):
        return [request.params["q"] for request in self.requests if request.path == "/html/"]

    def fail(self, status, body=""):
        self._failure = status, body

    def reply(self, request):
        self.requests.append(request)
        if self._failure:
            return self._failure
        if request.path == "/html/":
            return 200, _results_page(self.snippet)
        if request.path == "/w/api.php":
            return 200, _wikipedia_pages(request.params["gsrsearch"])
        if request.path.endswith("/rest/api/content/search"):
            return 200, _confluence_pages()
        return 200, _weather(request.path.removeprefix("/weather/"))


class _Handler(QuietHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        request = Request(unquote(address.path), dict(parse_qsl(address.query)), dict(self.headers))
        status, body = self.server.reply(request)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _results_page(snippet):
    target = quote("https://www.vendor.example/help?id=7", safe="")
    links = {
        "https://duckduckgo.com/y.js?ad_domain=ads.example": "An advert",
        f"//duckduckgo.com/l/?uddg={target}&rut=1": "Vendor help",
    }
    results = "".join(
        f'<div class="links_main result__body"><h2><a href="{escape(link)}">{title}</a></h2>'
        f'<a class="result__snippet" href="{escape(link)}">{escape(snippet)}</a></div>'
        for link, title in links.items()
    )
    return f"<html><body>{results}</body></html>"


def _wikipedia_pages(query):
    if query == "zzzz":
        return {"batchcomplete": True}
    pages = [
        {
            "title": title,
            "index": index,
            "extract": f"{title} is a subject.",
            "fullurl": f"https://wikipedia.example/wiki/{quote(title)}",
        }
        for index, title in ((2, "Something else"), (1, query))
    ]
    return {"batchcomplete": True, "query": {"pages": pages}}


def _confluence_pages():
    body = "<h2>Owners</h2><p>Platform.</p><h2>Failover</h2><p>Promote the replica.</p>"
    page = {
        "type": "page",
        "title": "Database runbook",
        "body": {"view": {"value": body}},
        "_links": {"webui": "/spaces/OPS/pages/42"},
    }
    return {"results": [page], "start": 0, "limit": 3, "size": 1, "_links": {}}


def _weather(city):
    if city not in TEMPERATURES:
        return "Unknown location; please try ~0,0"
    now = {
        "temp_C": TEMPERATURES[city],
        "temp_F": str(round(int(TEMPERATURES[city]) * 1.8 + 32)),
        "humidity": "70",
        "windspeedKmph": "11",
        "weatherDesc": [{"value": "Overcast "}],
    }
    return {
        "current_condition": [now],
        "nearest_area": [{"areaName": [{"value": city}], "country": [{"value": "Europe"}]}],
        "weather": [{"mintempC": "-5", "maxtempC": "15", "hourly": [{"chanceofrain": "40"}]}],
    }
