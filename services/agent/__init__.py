"""Action mode: the agent, its guards, its tools and its playbooks."""
