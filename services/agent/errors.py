"""Failures of the agent."""

from services.errors import DeskhandError


class AgentError(DeskhandError):
    """A request cannot be worked on, or went past a limit."""


class ToolError(AgentError):
    """A tool was given nothing to work with, or its service failed."""
