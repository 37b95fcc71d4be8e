"""Reports the weather in one or more cities, from wttr.in."""

import re
from urllib.parse import quote

from pydantic import Field

from services.agent.errors import ToolError
from services.agent.guided.extraction import Extraction
from services.agent.settings import AgentSettings
from services.agent.task import Task
from services.agent.tools.base import Arguments, PublicService, Query, Result, Tool, Values, saying
from services.agent.tools.outside import get, reading
from services.desk import Desk
from services.events import Source

MOST_CITIES = 8

EXAMPLES = """
How is the weather in Lisbon?
Compare the temperature in Oslo, Rome and Cairo
Will it snow in Denver tomorrow?
Does our engineer need an umbrella in Leeds?
Forecast for Nairobi
Is a storm going on in Miami?
Current conditions in Auckland, please
How windy is Rotterdam today?
Is it freezing in Helsinki?
What's it like outside in Seoul?
Which is warmer now, Lima or Quito?
Humidity in Manila
"""

CITIES = Extraction(
    "List the places that the request names, with semicolons between them.",
    {
        "Compare the temperature in Oslo, Rome and Cairo": "Oslo; Rome; Cairo",
        "Does our engineer need an umbrella in san diego?": "san diego",
        "How warm is it today?": "none",
        "Forecast for Portland, Maine and for Cape Town": "Portland, Maine; Cape Town",
    },
    max_tokens=40,
)


class Places(Arguments):
    cities: list[Query] = Field(min_length=1, max_length=MOST_CITIES)


def report(desk: Desk, places: Places) -> Result:
    server = AgentSettings.read(desk.env).weather_url.rstrip("/")
    lines, sources = [], []
    for city in places.cities:
        # wttr.in gives a leading ~, @ or : and a file ending meanings of their own.
        place = " ".join(re.findall(r"[\w,'-]+", city))
        url = f"{server}/{quote(place, safe='')}"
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


def fill(desk: Desk, task: Task) -> Values:
    listed = [city.strip(" .") for city in CITIES(desk, task.request).split(";")]
    # The model likes to add the country, which the user did not say.
    said = [city if city.lower() in task.request.lower() else city.split(",")[0] for city in listed]
    return {"cities": [city for city in said if city and city.lower() in task.request.lower()]}


TOOL = Tool(
    name="weather",
    title="Get the weather",
    purpose="Report the weather and forecast in one or more cities.",
    examples=EXAMPLES,
    arguments=Places,
    run=report,
    cue=saying("weather|forecast"),
    fill=fill,
    public=PublicService("wttr.in", "cities", takes_a_list=True, takes_famous_names=True),
)
