"""One server process: its installation, whose desk a request gets, and its routine jobs."""

import asyncio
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
from services.control import BackgroundJob
from services.desk import Desk, Installation
from services.errors import DeskhandError
from services.settings import load_environment, require_sign_in_beyond_loopback
from services.sign_in.service import SignIn
from services.upkeep.retention import delete_expired
from services.upkeep.warmup import prepare_models
from web.exposure import HEALTH_PATH, OwnAddressOnly
from web.sign_in import SESSION_COOKIE, SignInRequired, SignInRoutes

TIDY_EVERY_SECONDS = 3600


class Site:
    def __init__(self) -> None:
        try:
            env = load_environment()
            require_sign_in_beyond_loopback(st.get_option("server.address"), env)
            self._installation: Installation = open_installation(env)
            settings = self._installation.settings
            self._sign_in = SignIn(self._installation) if settings.sign_in else None
        except DeskhandError as error:
            sys.exit(str(error))
        start_log(self._installation.home)
        self.routes = [Route(HEALTH_PATH, self._health)]
        self.middleware = [Middleware(OwnAddressOnly, settings)]
        if self._sign_in:
            self.routes += SignInRoutes(self._sign_in, settings.public_url).routes
            self.middleware.append(Middleware(SignInRequired, self._sign_in))

    def desk_for(self, cookies: Mapping[str, str]) -> Desk:
        if self._sign_in:
            return self._sign_in.desk_for(cookies.get(SESSION_COOKIE, ""))
        return self._installation.service(local_desk)

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        if self._installation.indexer:
            prepare_models(self._installation.service(local_desk))
        BackgroundJob("sandbox", self._check_sandbox).start()
        tidying = asyncio.create_task(self._tidy_regularly())
        yield
        tidying.cancel()
        self._installation.close()

    def _check_sandbox(self) -> None:
        from services.analysis.sandbox.service import Sandbox  # Loads pandas, so not on the way up.

        self._installation.service(Sandbox)

    async def _tidy_regularly(self) -> None:
        job = BackgroundJob("tidy", self._tidy)
        while True:
            job.start()
            await asyncio.sleep(TIDY_EVERY_SECONDS)

    def _tidy(self) -> None:
        if days := self._installation.settings.retention_days:
            delete_expired(self._installation.database, days)
        if self._sign_in:
            self._sign_in.forget_expired()

    def _health(self, _request: Request) -> JSONResponse:
        try:
            with self._installation.database.begin() as connection:
                connection.execute(select(1))
        except SQLAlchemyError:
            return JSONResponse({"status": "failed", "store": "unreachable"}, status_code=503)
        return JSONResponse({"status": "ok"})
