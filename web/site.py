"""One server process: its installation, whose desk a request gets, and its routine jobs."""

import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import streamlit as st
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from commands.startup import local_desk, open_installation, start_log
from services.desk import Desk
from services.errors import DeskhandError
from services.settings import load_environment
from services.upkeep.warmup import prepare_models
from web.exposure import HEALTH_PATH, OwnAddressOnly, require_sign_in_beyond_loopback

TIDY_EVERY_SECONDS = 3600


class Site:
    def __init__(self) -> None:
        try:
            self.installation = open_installation(load_environment())
            start_log(self.installation.home)
            self.routes = [Route(HEALTH_PATH, self._health)]
            self.middleware = [Middleware(OwnAddressOnly, self.installation.settings)]
            self._desk = local_desk(self.installation)
        except DeskhandError as error:
            sys.exit(str(error))

    def desk_for(self, cookies: Mapping[str, str]) -> Desk:
        return self._desk

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        require_sign_in_beyond_loopback(st.get_option("server.address"), self.installation.env)
        prepare_models(self._desk)
        yield
        self.installation.close()

    def _health(self, _request: Request) -> JSONResponse:
        try:
            with self.installation.database.begin() as connection:
                connection.execute(select(1))
        except SQLAlchemyError:
            return JSONResponse({"status": "failed", "store": "unreachable"}, status_code=503)
        return JSONResponse({"status": "ok"})
