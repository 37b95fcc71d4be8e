"""Reports the weather in one or more cities, from wttr.in."""

import re
from typing import Annotated
from urllib.parse import quote

from pydantic import Field

from services.agent.errors import ToolError
from services.agent.settings import AgentSettings
from services.agent.tools.base import Arguments, PublicService, Query, Result, Tool
from services.agent.tools.outside import get, reading
from services.events import Source
from services.models.calling.tools import QUOTE

MAX_CITIES = 8

EXAMPLES = """
Compare the temperature in Oslo, Rome and Cairo
    weather(cities=["Oslo", "Rome", "Cairo"])
How is the weather in Lisbon?
    weather(cities=["Lisbon"])
Will it snow in Denver tomorrow?
    weather(cities=["Denver"])
Does our engineer need an umbrella in Leeds?
    weather(cities=["Leeds"])
Forecast for Nairobi
    weather(cities=["Nairobi"])
Is a storm going on in Miami?
    weather(cities=["Miami"])
Current conditions in Auckland, please
    weather(cities=["Auckland"])
How windy is Rotterdam today?
    weather(cities=["Rotterdam"])
Is it freezing in Helsinki?
    weather(cities=["Helsinki"])
What's it like outside in Seoul?
    weather(cities=["Seoul"])
Which is warmer now, Lima or Quito?
    weather(cities=["Lima", "Quito"])
Humidity in Manila
    weather(cities=["Manila"])
"""


class Places(Arguments):
    cities: Annotated[list[Query], QUOTE] = Field(min_length=1, max_length=MAX_CITIES)


def report(server: str, places: Places) -> Result:
    lines, sources = [], []
    for city in places.cities:
        # wttr.in gives a leading ~, @ or : and a file ending meanings of their own.
        place = " ".join(re.findall(r"[\w,'-]+", city))
        url = f"{server.rstrip('/')}/{quote(place, safe='')}"
        try:
            if not place:  # The service would report on wherever the request came from.
                raise ToolError("That is not the name of a place.")
            lines.append(f"- **{city}**: {_conditions(url)} [wttr.in]")
            sources.append(Source(number="wttr.in", title=city, url=url))
        except ToolError as error:
            lines.append(f"- **{city}**: no report. {error}")
    return Result(text="\n".join(lines), sources=sources, failed=not sources)


def _conditions(url: str) -> str:
    reply = get("wttr.in", url, {"format": "j1"})
    # This comes as plain text, with any status, and also when the service is overloaded.
    if re.search(r"unknown location|location not found", reply.text[:200], re.I):
        raise ToolError("wttr.in does not know that place, or is overloaded.")
    with reading("wttr.in", reply):
        body = reply.json()
        now = body["current_condition"][0]
        parts = [
            f"{now['weatherDesc'][0]['value'].strip()}, {now['temp_C']} °C ({now['temp_F']} °F), "
            f"wind {now['windspeedKmph']} km/h, humidity {now['humidity']}%."
        ]
        for area in body.get("nearest_area", [])[:1]:
            parts.append(
                f"Measured at {area['areaName'][0]['value']}, {area['country'][0]['value']}."
            )
        for name, day in zip(("Today", "Tomorrow"), body.get("weather", []), strict=False):
            rain = [int(hour["chanceofrain"]) for hour in day.get("hourly", [])]
            chance = f", up to {max(rain)}% chance of rain" if rain else ""
            parts.append(f"{name} {day['mintempC']} to {day['maxtempC']} °C{chance}.")
    return " ".join(parts)


TOOL = Tool(
    name="weather",
    title="Get the weather",
    purpose="Report the weather and forecast in one or more cities.",
    examples=EXAMPLES,
    arguments=Places,
    run=lambda desk, places: report(AgentSettings.read(desk.env).weather_url, places),
    public=PublicService("wttr.in", "cities", takes_a_list=True, takes_famous_names=True),
)
