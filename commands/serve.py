"""`deskhand` with no command: start the app."""

import argparse

from services.settings import APP_FOLDER, Environment, require_sign_in_beyond_loopback


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=port_number, help="the app's port (default: 8501)")
    parser.add_argument(
        "--address", help="the address to listen on (default: 127.0.0.1); others need sign-in"
    )


def port_number(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def run(args: argparse.Namespace, env: Environment) -> int:
    from streamlit.web.cli import main as streamlit

    require_sign_in_beyond_loopback(args.address or "127.0.0.1", env)
    options = {"--server.port": args.port, "--server.address": args.address}
    chosen = [f"{name}={value}" for name, value in options.items() if value]
    streamlit(["run", str(APP_FOLDER / "st_app.py"), *chosen], standalone_mode=False)
    return 0
